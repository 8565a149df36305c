"""Verdicts on a Ray cluster. Model calls, keys and records stay in the driver."""
