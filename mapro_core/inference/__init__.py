"""Exact max-product and its trace. It knows nothing of prompts."""
