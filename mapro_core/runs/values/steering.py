"""What a person chooses for a search: its method, its options, and their decisions."""

from mapro_core.search.methods.catalog import METHODS
from mapro_core.search.steering.decisions import Decision, DecisionKind, Review
from mapro_core.search.task import Options

__all__ = ["METHODS", "Decision", "DecisionKind", "Options", "Review"]
