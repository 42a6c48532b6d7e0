"""Scoring prompts on rows outside a search."""
