"""Specs: reading, validating and finding them."""
