"""References written in PyTorch or JAX, run in float64 on NumPy's arrays and on traced ones."""
