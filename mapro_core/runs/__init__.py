"""The one door for pages, commands and Python."""
