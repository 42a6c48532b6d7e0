"""The Knowledge page's chart and tables."""
