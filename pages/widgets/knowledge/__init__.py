"""The Knowledge page's parts."""
