"""What a run works with: checked and live models, tools and threads, and what makes it pause."""
