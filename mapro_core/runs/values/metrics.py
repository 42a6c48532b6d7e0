"""The built-in metrics, and a score broken down by field and label."""

from mapro_core.execution.breakdown import Breakdown, Confusion
from mapro_core.execution.metrics.catalog import SUMMARIES

__all__ = ["SUMMARIES", "Breakdown", "Confusion"]
