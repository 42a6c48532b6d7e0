"""Give a pipeline back with new prompts, in the form its owner needs."""

import difflib
import json
import re
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from mapro_core.errors import InputError
from mapro_core.pipeline.checks import suggestion
from mapro_core.pipeline.edits import with_prompts
from mapro_core.pipeline.formats import crewai
from mapro_core.pipeline.formats.document import Scalar, load, plain
from mapro_core.pipeline.formats.dot import write_dot
from mapro_core.pipeline.formats.mermaid import write_mermaid
from mapro_core.pipeline.formats.native import agent_entries, native_document, usual_key
from mapro_core.pipeline.formats.read import parse_pipeline, remarks, syntax_of
from mapro_core.pipeline.formats.source import Source
from mapro_core.pipeline.formats.yaml_text import dump, splice
from mapro_core.pipeline.graph import Pipeline
from mapro_core.pipeline.template import without_tags

FORMS = ("pipeline", "json", "diff", "mermaid", "dot", "crewai")


def forms(source: Source) -> tuple[str, ...]:
    """The forms in which this source can be exported."""
    return tuple(form for form in FORMS if form != "crewai" or source.format == "crewai")


def export(source: Source, prompts: Mapping[str, str], form: str = "pipeline") -> dict[str, str]:
    """File names and their text. Forms that other programs will send drop the <keep> tags, as the executor does."""
    if form not in FORMS:
        raise InputError(f"There is no export format {form!r}. {suggestion(form, FORMS)}")
    if form not in forms(source):
        raise InputError("Only a pipeline that was read from CrewAI's files can go back to them. Use another format.")
    pipeline = with_prompts(source.pipeline, prompts)
    as_sent = with_prompts(pipeline, {name: without_tags(text) for name, text in pipeline.prompts.items()})
    match form:
        case "json":
            return {"prompts.json": _json({name: text for name, text in as_sent.prompts.items() if text})}
        case "mermaid":
            return {f"{_stem(pipeline)}.mmd": write_mermaid(pipeline)}
        case "dot":
            return {f"{_stem(pipeline)}.dot": write_dot(pipeline)}
        case "crewai":
            return _rewritten(source, as_sent)
        case "diff" if source.format == "crewai":
            return {"prompts.diff": _diff(source.files, _rewritten(source, as_sent))}
    own = source if source.files and source.format == "pipeline" else source_of(source.pipeline)
    if form == "diff":
        return {"prompts.diff": _diff(own.files, _rewritten(own, pipeline))}
    return {_file_name(name, text): text for name, text in _rewritten(own, pipeline).items()}


def source_of(pipeline: Pipeline) -> Source:
    """A source for a pipeline that was drawn or built in Python."""
    return Source(pipeline, tuple(remarks(pipeline)), "pipeline", {f"{_stem(pipeline)}.yaml": to_yaml(pipeline)})


def revised(source: Source, pipeline: Pipeline) -> Source:
    """The source after an edit. It stays in its own files, comments and all, if only prompts have changed."""
    if source.format in ("pipeline", "crewai") and with_prompts(source.pipeline, pipeline.prompts) == pipeline:
        try:
            kept = parse_pipeline(_rewritten(source, pipeline))
        except InputError:
            return source_of(pipeline)
        if kept.pipeline == pipeline:
            return kept
    return source_of(pipeline)


def to_yaml(pipeline: Pipeline) -> str:
    return dump(native_document(pipeline))


def _rewritten(source: Source, pipeline: Pipeline) -> dict[str, str]:
    """The source's own files with the pipeline's prompts in them."""
    changed = {name: text for name, text in pipeline.prompts.items() if text != source.pipeline.prompts[name]}
    files = dict(source.files)
    if not changed:
        return files
    as_json = {name: syntax_of(name, text) == "json" for name, text in files.items()}
    documents = {name: load(text, as_json=as_json[name]) for name, text in files.items()}
    name = (crewai.task_file(documents) if source.format == "crewai" else None) or next(iter(files))
    wanted = _with_changes(plain(documents[name]), source, changed)
    if as_json[name]:
        return files | {name: _json(wanted)}
    old = {agent: holder.get(key) for agent, (holder, key) in _prompt_places(documents[name], source).items()}
    # Agents that share a changed prompt through an anchor each get their own copy.
    anchors = {value.anchor for agent in changed if isinstance(value := old[agent], Scalar)} - {None}
    changes = [
        (value, pipeline.prompts[agent])
        for agent, value in old.items()
        if isinstance(value, Scalar) and (agent in changed or value.anchor in anchors)
    ]
    for blocks in (True, False):
        if _reads_as(text := splice(files[name], changes, blocks=blocks), wanted):
            return files | {name: text}
    # A prompt that is inherited through a merge key, or absent, has no place of its own in the text.
    if source.format == "pipeline":
        return {name: to_yaml(pipeline)}
    return files | {name: dump(_with_changes(plain(documents[name], typed=True), source, changed))}


def _with_changes(document: Any, source: Source, changed: Mapping[str, str]) -> Any:
    for agent, (holder, key) in _prompt_places(document, source).items():
        if agent in changed:
            holder[key] = changed[agent]
    return document


def _prompt_places(document: Any, source: Source) -> dict[str, tuple[dict[str, Any], str]]:
    """For each agent, the mapping in the document that holds its prompt, and the key there."""

    def key(mapping: dict[str, Any], usual: str) -> str:
        return next((written for written in mapping if usual_key(written) == usual), usual)

    if source.format == "crewai":
        tasks = document if all(name in document for name in source.pipeline.names) else document["tasks"]
        return {name: (tasks[name], key(tasks[name], "description")) for name in source.pipeline.names}
    agents = document[key(document, "agents")]
    places = {}
    for (name, _), item in zip(agent_entries(agents), agents, strict=True):
        entry = agents[item] if isinstance(agents, dict) else item
        places[name] = (entry, key(entry, "prompt")) if isinstance(entry, dict) else (agents, item)
    return places


def _reads_as(text: str, wanted: Any) -> bool:
    try:
        return bool(load(text) == wanted)
    except InputError:
        return False


def _json(document: Any) -> str:
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def _diff(before: Mapping[str, str], after: Mapping[str, str]) -> str:
    lines: list[str] = []
    for name in before:
        old, new = (re.findall(r"[^\n]*\n|[^\n]+", files[name]) for files in (before, after))
        lines += difflib.unified_diff(old, new, f"a/{name}", f"b/{name}")
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def _stem(pipeline: Pipeline) -> str:
    return re.sub(r"[^\w-]+", "-", pipeline.name).strip("-")[:60] or "pipeline"


def _file_name(name: str, text: str) -> str:
    path = PurePath(name)
    return path.name if path.suffix else f"{path.name}.{syntax_of(name, text)}"
