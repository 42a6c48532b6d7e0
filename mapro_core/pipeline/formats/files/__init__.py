"""The files around a pipeline file: its folder, a zip of that, and its prompt files."""
