"""What a person has decided about a run, and what that rules out."""

from mapro_core.search.steering.decisions import Decision

__all__ = ["Decision"]
