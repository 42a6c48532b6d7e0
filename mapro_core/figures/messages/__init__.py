"""Max-product, step by step."""
