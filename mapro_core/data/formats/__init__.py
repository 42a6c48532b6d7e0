"""Each kind of data file, read as a table."""
