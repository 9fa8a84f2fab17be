"""Timing kernels that have first been shown to be right."""
