"""A pipeline in the forms in which it is handed out."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from mapro_core.pipeline.edits import with_prompts
from mapro_core.pipeline.formats.files.zip_file import zipped
from mapro_core.pipeline.formats.native import native_document
from mapro_core.pipeline.formats.source import Source
from mapro_core.pipeline.formats.write import export, forms, to_yaml
from mapro_core.pipeline.graph import Pipeline

__all__ = ["document_with", "exports_of", "forms", "to_yaml", "zipped"]


def exports_of(source: Source, wanted: Iterable[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """Each wanted form that this source has, with its texts by file name."""
    offered = forms(source)
    return ((form, export(source, {}, form)) for form in wanted if form in offered)


def document_with(pipeline: Pipeline, prompts: Mapping[str, str]) -> dict[str, Any]:
    """The pipeline file with these prompts in it, as plain values for JSON."""
    return native_document(with_prompts(pipeline, prompts))
