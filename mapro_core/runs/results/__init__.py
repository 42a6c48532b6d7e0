"""What a run found, and what qualifies it."""
