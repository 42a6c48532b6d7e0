"""Comparing prompts or methods: check, confirm and compare."""
