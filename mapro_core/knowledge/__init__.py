"""Refinements: lessons that recur across mutations."""
