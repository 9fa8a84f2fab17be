"""What every layer shares: errors, dtypes, layouts, operands, files, text and the record of one result."""
