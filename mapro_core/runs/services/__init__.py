"""What a run works with: its checks, live models, tools and threads, and what makes it pause."""
