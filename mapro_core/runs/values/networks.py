"""The limit of exact inference."""

from mapro_core.inference.plan import CLIQUE_LIMIT

__all__ = ["CLIQUE_LIMIT"]
