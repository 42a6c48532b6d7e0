"""The Pipeline page's canvas and forms."""
