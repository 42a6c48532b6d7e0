"""What a person's decisions mean for a search."""
