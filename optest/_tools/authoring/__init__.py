"""Help for those who write specs and backends: starter files, descriptions, a schema and a linter."""
