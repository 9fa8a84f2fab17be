"""The commands that are more than a run: audit, bench, export, verify, repro and authoring."""
