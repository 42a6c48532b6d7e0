"""What a pipeline did on one row, and how two sets of prompts compare on many."""

from mapro_core.execution.rollout import Rollout
from mapro_core.search.records import Comparison

__all__ = ["Comparison", "Rollout"]
