"""A pipeline together with the files it was read from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from mapro_core.pipeline.graph import Pipeline

Format = Literal["pipeline", "crewai", "mermaid", "dot", "graphml", "node-link"]


@dataclass(frozen=True)
class Source:
    """`notes` say what was assumed or is missing. `files` has the pipeline file first, then its prompt files.

    A diff has to match the files on disk, so `links` gives the file behind each path that was a link, and `marked`
    names the files that began with UTF-8's byte-order mark.
    """

    pipeline: Pipeline
    notes: tuple[str, ...] = ()
    format: Format = "pipeline"
    files: Mapping[str, str] = field(default_factory=dict)
    links: Mapping[str, str] = field(default_factory=dict)
    marked: tuple[str, ...] = ()
