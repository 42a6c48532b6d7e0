"""The agent graph and its templates."""
