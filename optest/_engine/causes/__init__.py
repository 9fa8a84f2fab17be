"""Causes by experiment. docs/causes.md has the method."""
