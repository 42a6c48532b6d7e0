"""Put new prompts into the files that a pipeline was read from, and change nothing else in them."""

import json
from collections.abc import Mapping
from typing import Any

from mapro_core.document import Scalar, load, plain
from mapro_core.errors import InputError
from mapro_core.pipeline.formats import crewai
from mapro_core.pipeline.formats.fields import usual_key
from mapro_core.pipeline.formats.files.prompt_files import prompt_files, with_own_files
from mapro_core.pipeline.formats.jsonc import with_descriptions
from mapro_core.pipeline.formats.native import agent_entries, native_document, tool_entries
from mapro_core.pipeline.formats.source import Source
from mapro_core.pipeline.formats.syntax import document_of, syntax_of
from mapro_core.pipeline.formats.yaml_text import dump, splice
from mapro_core.pipeline.graph import Pipeline
from mapro_core.pipeline.tools import descriptions, tool_node


def rewritten(source: Source, pipeline: Pipeline) -> dict[str, str]:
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
    if changed:
        files[name] = _edited(source, name, pipeline, changed)
    return files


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
        return json_text(wanted)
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
        return dump(native_document(pipeline, prompt_files=True))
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


def json_text(document: Any) -> str:
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"
