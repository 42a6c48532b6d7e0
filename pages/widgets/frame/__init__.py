"""What the router puts around every page."""
