"""Rollouts of a pipeline, metrics and the sandbox."""
