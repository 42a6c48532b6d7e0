"""The optimization loop and its stages."""
