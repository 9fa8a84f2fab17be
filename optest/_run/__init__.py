"""Runs: selecting work, carrying it out and storing the results."""
