"""Providers, and the gate that every model call goes through."""
