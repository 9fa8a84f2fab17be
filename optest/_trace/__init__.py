"""Following a NumPy function step by step: to round as a kernel would, to differentiate, to undo casts."""
