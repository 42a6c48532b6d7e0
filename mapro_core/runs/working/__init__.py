"""Doing a run's steps: the worker, its services, and what makes it pause."""
