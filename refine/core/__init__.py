"""The values, errors and plumbing that every other layer uses. It imports none of them."""
