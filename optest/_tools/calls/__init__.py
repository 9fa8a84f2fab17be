"""Checking a kernel against a reference from one example call, with no spec and no backend written."""
