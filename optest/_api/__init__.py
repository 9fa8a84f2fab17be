"""The checks as assertions in a caller's own tests."""
