"""Checks: each turns a case and a backend into a verdict."""
