"""The stages of a search for cheaper models."""
