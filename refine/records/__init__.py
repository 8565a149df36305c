"""The stored formats: a run's folder, and an optimization's. Every view is built from them."""
