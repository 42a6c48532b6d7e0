"""What the try stage does beyond running each mutation once."""
