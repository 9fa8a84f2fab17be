"""Reports: results as people and CI systems read them."""
