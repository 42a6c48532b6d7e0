"""What a run is given before it starts: its set-up, drafts, trials and estimate."""
