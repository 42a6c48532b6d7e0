"""The workspace's SQLite file."""
