"""Prompt optimization, with the verifier as its metric."""
