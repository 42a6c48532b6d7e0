"""Give a pipeline back with new prompts, in the form its owner needs."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePath

from mapro_core.errors import InputError
from mapro_core.pipeline.checks import suggestion
from mapro_core.pipeline.edits import with_prompts
from mapro_core.pipeline.formats import crewai
from mapro_core.pipeline.formats.diagrams.dot import write_dot
from mapro_core.pipeline.formats.diagrams.mermaid import write_mermaid
from mapro_core.pipeline.formats.files.folder import inside
from mapro_core.pipeline.formats.files.prompt_files import diff, prompt_files, with_own_files
from mapro_core.pipeline.formats.native import native_document
from mapro_core.pipeline.formats.rewrite import json_text, rewritten
from mapro_core.pipeline.formats.source import Source
from mapro_core.pipeline.formats.syntax import syntax_of
from mapro_core.pipeline.formats.yaml_text import dump
from mapro_core.pipeline.graph import Pipeline
from mapro_core.pipeline.remarks import remarks
from mapro_core.pipeline.template import without_tags
from mapro_core.pipeline.tools import all_prompts

FORMS = ("pipeline", "inline", "json", "diff", "mermaid", "dot", "crewai")

_NO_LONGER_A_CREW = (
    "This can no longer be exported for CrewAI, whose files take back only changed prompts. "
    "To have that export again, undo your changes to names, hand-offs, inputs and tools."
)


def forms(source: Source) -> tuple[str, ...]:
    """The forms worth offering for this source."""
    fitting = {
        "crewai": source.format == "crewai",
        "inline": any(agent.prompt_file for agent in source.pipeline.agents),
    }
    return tuple(form for form in FORMS if fitting.get(form, True))


def export(source: Source, prompts: Mapping[str, str], form: str = "pipeline") -> dict[str, str]:
    """Paths and their text. Forms that other programs will send drop the <keep> tags, as the executor does."""
    if form not in FORMS:
        raise InputError(f"There is no export format {form!r}. {suggestion(form, FORMS)}")
    if form == "crewai" and source.format != "crewai":
        raise InputError("Only a pipeline that was read from CrewAI's files can go back to them. Use another format.")
    pipeline = with_prompts(source.pipeline, prompts)
    as_sent = with_prompts(pipeline, {name: without_tags(text) for name, text in all_prompts(pipeline).items()})
    match form:
        case "json":
            return {"prompts.json": json_text({name: text for name, text in all_prompts(as_sent).items() if text})}
        case "inline" if form in forms(source):
            return {f"{_stem(pipeline)}.yaml": dump(native_document(pipeline))}
        case "mermaid":
            return {f"{_stem(pipeline)}.mmd": write_mermaid(pipeline)}
        case "dot":
            return {f"{_stem(pipeline)}.dot": write_dot(pipeline)}
        case "crewai":
            return {inside(name): text for name, text in rewritten(source, as_sent).items()}
        case "diff" if source.format == "crewai":
            return {"prompts.diff": diff(source, rewritten(source, as_sent))}
    own = source if source.files and source.format == "pipeline" else source_of(source.pipeline)
    files = rewritten(own, pipeline)
    if form == "diff":
        return {"prompts.diff": diff(own, files)}
    (name, text), *others = files.items()
    return {_file_name(name, text): text, **dict(others)}


def source_of(pipeline: Pipeline, before: Source | None = None) -> Source:
    """A source for a pipeline that was drawn or built in Python. Its prompt files keep the form they had `before`."""
    before = before or Source(pipeline)
    pipeline = with_own_files(pipeline, before)
    prompts = prompt_files(pipeline, before.files)
    files = {f"{_stem(pipeline)}.yaml": to_yaml(pipeline), **prompts}
    marked = tuple(name for name in before.marked if name in prompts)
    return Source(pipeline, tuple(remarks(pipeline)), "pipeline", files, before.links, marked)


def revised(source: Source, pipeline: Pipeline) -> Source:
    """The source after an edit. It stays in its own files, comments and all, for as long as they can hold the edit."""
    if pipeline == source.pipeline:
        return source
    reworded = with_prompts(source.pipeline, all_prompts(pipeline))
    if source.format == "crewai":
        if not crewai.is_same_crew(reworded, pipeline):
            written = source_of(pipeline)
            return replace(written, notes=(_NO_LONGER_A_CREW, *written.notes))
        as_sent = with_prompts(reworded, {name: without_tags(text) for name, text in reworded.prompts.items()})
        return replace(source, pipeline=pipeline, files=rewritten(source, as_sent))
    if source.format == "pipeline" and source.files and reworded == pipeline:
        files, notes = rewritten(source, pipeline), tuple(remarks(pipeline))
        return replace(source, pipeline=with_own_files(pipeline, source), notes=notes, files=files)
    return source_of(pipeline, source)


def to_yaml(pipeline: Pipeline) -> str:
    return dump(native_document(pipeline, prompt_files=True))


def _stem(pipeline: Pipeline) -> str:
    return re.sub(r"[^\w-]+", "-", pipeline.name).strip("-")[:60] or "pipeline"


def _file_name(name: str, text: str) -> str:
    path = PurePath(name)
    return path.name if path.suffix else f"{path.name}.{syntax_of(name, text)}"
