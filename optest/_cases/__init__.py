"""Cases: choosing them from a spec, naming them and drawing their data."""
