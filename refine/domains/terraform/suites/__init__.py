"""The readers of Terraform suites, and the suites that have a name."""
