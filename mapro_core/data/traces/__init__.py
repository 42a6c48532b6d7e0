"""Rows from the traces of a running application, and what they show of its agents."""
