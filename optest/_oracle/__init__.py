"""The oracle: expected values, error budgets, numeric gradients and statistical tests."""
