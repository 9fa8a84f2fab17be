"""Getting results: `evaluate`, and the runs, workers and experiments that call it."""
