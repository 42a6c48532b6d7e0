"""A pipeline from a path, or from uploaded files."""

from mapro_core.pipeline.formats.files.folder import MAX_TOTAL_BYTES
from mapro_core.pipeline.formats.read import parse_pipeline, read_pipeline

__all__ = ["MAX_TOTAL_BYTES", "parse_pipeline", "read_pipeline"]
