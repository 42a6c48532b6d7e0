"""Give a pipeline back with new prompts, in the form its owner needs."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from mapro_core.document import Scalar, load, plain
from mapro_core.errors import InputError
from mapro_core.pipeline.checks import suggestion
from mapro_core.pipeline.edits import with_prompts
from mapro_core.pipeline.formats import crewai
from mapro_core.pipeline.formats.dot import write_dot
from mapro_core.pipeline.formats.folder import inside
from mapro_core.pipeline.formats.jsonc import with_descriptions
from mapro_core.pipeline.formats.mermaid import write_mermaid
from mapro_core.pipeline.formats.native import agent_entries, native_document, tool_entries, usual_key
from mapro_core.pipeline.formats.prompt_files import diff, prompt_files, with_own_files
from mapro_core.pipeline.formats.read import document_of, remarks, syntax_of
from mapro_core.pipeline.formats.source import Source
from mapro_core.pipeline.formats.yaml_text import dump, splice
from mapro_core.pipeline.graph import Pipeline
from mapro_core.pipeline.template import without_tags
from mapro_core.pipeline.tools import all_prompts, descriptions, tool_node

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
            return {"prompts.json": _json({name: text for name, text in all_prompts(as_sent).items() if text})}
        case "inline" if form in forms(source):
            return {f"{_stem(pipeline)}.yaml": dump(native_document(pipeline))}
        case "mermaid":
            return {f"{_stem(pipeline)}.mmd": write_mermaid(pipeline)}
        case "dot":
            return {f"{_stem(pipeline)}.dot": write_dot(pipeline)}
        case "crewai":
            return {inside(name): text for name, text in _rewritten(source, as_sent).items()}
        case "diff" if source.format == "crewai":
            return {"prompts.diff": diff(source, _rewritten(source, as_sent))}
    own = source if source.files and source.format == "pipeline" else source_of(source.pipeline)
    files = _rewritten(own, pipeline)
    if form == "diff":
        return {"prompts.diff": diff(own, files)}
    (name, text), *others = files.items()
    return {_file_name(name, text): text, **dict(others)}


def source_of(pipeline: Pipeline, before: Source | None = None) -> Source:
    """A source for a pipeline that was drawn or built in Python. Its prompt files keep the form they had `before`."""
    before = before or Source(pipeline)
    pipeline = with_own_files(pipeline, before)
    files = {f"{_stem(pipeline)}.yaml": to_yaml(pipeline), **prompt_files(pipeline, before.files)}
    marked = tuple(name for name in before.marked if name in list(files)[1:])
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
        return replace(source, pipeline=pipeline, files=_rewritten(source, as_sent))
    if source.format == "pipeline" and source.files and reworded == pipeline:
        files, notes = _rewritten(source, pipeline), tuple(remarks(pipeline))
        return replace(source, pipeline=with_own_files(pipeline, source), notes=notes, files=files)
    return source_of(pipeline, source)


def to_yaml(pipeline: Pipeline) -> str:
    return dump(native_document(pipeline, prompt_files=True))


def _rewritten(source: Source, pipeline: Pipeline) -> dict[str, str]:
    """The source's own files with the pipeline's prompts in them."""
    pipeline = with_own_files(pipeline, source)
    before, after = _written_in_file(source.pipeline), _written_in_file(pipeline)
    changed = {name: text for name, text in after.items() if text != before[name]}
    if source.format == "crewai":
        documents = {name: document_of(name, text) for name, text in source.files.items()}
        name = crewai.task_file(documents) or next(iter(documents))
        files = dict(source.files)
    else:
        name = next(iter(source.files))
        files = {name: source.files[name], **prompt_files(pipeline, source.files)}
    return files | {name: _edited(source, name, pipeline, changed)} if changed else files


def _written_in_file(pipeline: Pipeline) -> dict[str, str]:
    """What the pipeline file itself holds of each prompt: its text, or the path of its file."""
    return {agent.name: agent.prompt_file or agent.prompt for agent in pipeline.agents} | descriptions(pipeline)


def _edited(source: Source, name: str, pipeline: Pipeline, changed: Mapping[str, str]) -> str:
    """The file `name` with the changed values in their places."""
    text, values = source.files[name], _written_in_file(pipeline)
    if source.format == "crewai" and syntax_of(name, text) != "yaml":
        return with_descriptions(text, changed, crewai.descriptions_in)
    document = document_of(name, text)
    wanted = _with_changes(plain(document), source, changed)
    if syntax_of(name, text) != "yaml":
        return _json(wanted)
    old = {agent: holder.get(key) for agent, (holder, key) in _prompt_places(document, source).items()}
    # Agents that share a changed prompt through an anchor each get their own copy.
    anchors = {value.anchor for agent in changed if isinstance(value := old[agent], Scalar)} - {None}
    changes = [
        (value, values[agent])
        for agent, value in old.items()
        if isinstance(value, Scalar) and (agent in changed or value.anchor in anchors)
    ]
    for blocks in (True, False):
        if _reads_as(spliced := splice(text, changes, blocks=blocks), wanted):
            return spliced
    # A prompt that is inherited through a merge key, or absent, has no place of its own in the text.
    if source.format == "pipeline":
        return to_yaml(pipeline)
    return dump(_with_changes(plain(document, typed=True), source, changed))


def _with_changes(document: Any, source: Source, changed: Mapping[str, str]) -> Any:
    for agent, (holder, key) in _prompt_places(document, source).items():
        if agent in changed:
            holder[key] = changed[agent]
    return document


def _prompt_places(document: Any, source: Source) -> dict[str, tuple[dict[str, Any], str]]:
    """For each agent and tool, the mapping in the document that holds its text, and the key there."""

    def key(mapping: dict[str, Any], usual: str) -> str:
        return next((written for written in mapping if usual_key(written) == usual), usual)

    def place(section: Any, item: Any, usual: str) -> tuple[dict[str, Any], str]:
        entry = section[item] if isinstance(section, dict) else item
        return (entry, key(entry, usual)) if isinstance(entry, dict) else (section, item)

    if source.format == "crewai":
        tasks = document if all(name in document for name in source.pipeline.names) else document["tasks"]
        if isinstance(tasks, list):
            tasks = dict(zip(source.pipeline.names, tasks, strict=True))
        return {name: (tasks[name], key(tasks[name], "description")) for name in source.pipeline.names}
    agents, tools = document[key(document, "agents")], document.get(key(document, "tools")) or {}
    places = {}
    for (name, _), item in zip(agent_entries(agents), agents, strict=True):
        places[name] = place(agents, item, "prompt_file" if source.pipeline.agent(name).prompt_file else "prompt")
    for (name, _), item in zip(tool_entries(tools), tools, strict=True):
        places[tool_node(name)] = place(tools, item, "description")
    return places


def _reads_as(text: str, wanted: Any) -> bool:
    try:
        return bool(load(text) == wanted)
    except InputError:
        return False


def _json(document: Any) -> str:
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def _stem(pipeline: Pipeline) -> str:
    return re.sub(r"[^\w-]+", "-", pipeline.name).strip("-")[:60] or "pipeline"


def _file_name(name: str, text: str) -> str:
    path = PurePath(name)
    return path.name if path.suffix else f"{path.name}.{syntax_of(name, text)}"
