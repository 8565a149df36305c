"""Isolates the workers that run generated code, and installs their tools."""
