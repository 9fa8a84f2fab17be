"""The built-in specs: one folder per family, one YAML file per op."""
