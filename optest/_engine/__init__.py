"""Getting results: `evaluate`, and the runs, workers and shrinking that call it."""
