"""The tasks for real models. Each module has `load(data)`, which derives its rows from a folder of public data sets."""
