"""Rows and splits. Start at `read.py`: a file becomes a table in `formats`, and rows in `columns`."""
