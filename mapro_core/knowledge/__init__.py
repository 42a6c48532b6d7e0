"""Refinements: refinements that recur across mutations."""
