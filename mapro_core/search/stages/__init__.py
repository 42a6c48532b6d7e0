"""The stages of a round. Each takes a Search and returns a Step, or None if it has nothing to do."""
