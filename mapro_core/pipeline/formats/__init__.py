"""Readers and writers of pipeline files."""
