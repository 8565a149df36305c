"""Filling the folders of modules and further providers from a registry. This alone runs outside the sandbox."""
