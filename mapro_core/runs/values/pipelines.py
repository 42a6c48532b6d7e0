"""A pipeline, its agents, its limits, and the source that it was read from."""

from mapro_core.pipeline.checks import listed, wanted_columns
from mapro_core.pipeline.formats.source import Source
from mapro_core.pipeline.graph import END, MAX_CANDIDATES, MAX_LOOP_ROUNDS, Agent, Effort, Pipeline

__all__ = [
    "END",
    "MAX_CANDIDATES",
    "MAX_LOOP_ROUNDS",
    "Agent",
    "Effort",
    "Pipeline",
    "Source",
    "listed",
    "wanted_columns",
]
