"""Scoring prompts outside a search: evaluate, confirm, check and compare."""
