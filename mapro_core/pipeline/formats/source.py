"""A pipeline together with the files it was read from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from mapro_core.pipeline.graph import Pipeline

Format = Literal["pipeline", "crewai", "mermaid", "dot", "graphml", "node-link"]


@dataclass(frozen=True)
class Source:
    """`notes` say what was assumed or is missing. `parse_pipeline(files)` gives the same source again."""

    pipeline: Pipeline
    notes: tuple[str, ...] = ()
    format: Format = "pipeline"
    files: Mapping[str, str] = field(default_factory=dict)
