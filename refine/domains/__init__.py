"""The domains: each folder holds one's verifier, suite readers, audit and corpus. The loose files are shared."""
