"""What is done with results once they exist: files, waivers, findings and the verdict."""
