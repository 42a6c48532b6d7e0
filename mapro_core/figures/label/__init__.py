"""The Label page's cards."""
