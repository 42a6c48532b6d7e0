"""What a run is given before it starts: its options, drafts and trials."""
