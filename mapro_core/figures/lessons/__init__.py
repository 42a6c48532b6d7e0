"""The Learn page's lessons."""
