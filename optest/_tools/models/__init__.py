"""Cases from the ops that a PyTorch model calls."""
