"""Cases as files, for kernels that are not in Python. docs/export.md describes the format."""
