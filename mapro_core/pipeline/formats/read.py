"""Read a pipeline from a file of any supported format."""

import posixpath
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

from mapro_core.document import unfenced
from mapro_core.errors import InputError
from mapro_core.pipeline.checks import check_agent_count, listed
from mapro_core.pipeline.formats import crewai
from mapro_core.pipeline.formats.diagrams import dot, mermaid, node_link
from mapro_core.pipeline.formats.diagrams.diagram import to_pipeline
from mapro_core.pipeline.formats.diagrams.graphml import read_graphml
from mapro_core.pipeline.formats.fields import usual_key
from mapro_core.pipeline.formats.files.folder import (
    MAX_TOTAL_BYTES,
    Folder,
    MissingFileError,
    among,
    check_total,
    on_disk,
    read_bytes,
    storable,
    text_of,
)
from mapro_core.pipeline.formats.files.zip_file import unzipped
from mapro_core.pipeline.formats.native import read_native
from mapro_core.pipeline.formats.source import Format, Source
from mapro_core.pipeline.formats.syntax import (
    DOCUMENT_SYNTAXES,
    SUFFIXES,
    document_of,
    errors_naming,
    syntax_of,
    with_unix_line_ends,
)
from mapro_core.pipeline.graph import Pipeline
from mapro_core.pipeline.remarks import remarks


def read_pipeline(path: str | Path, encoding: str | None = None) -> Source:
    """Prompt files, and the other of a CrewAI crew's two files, come from the same folder."""
    path = Path(path)
    if _is_zip(path.name):
        return parse_pipeline({path.name: read_bytes(path, MAX_TOTAL_BYTES)}, encoding)
    folder = Folder(on_disk(path.parent), encoding)
    text = folder.add(storable(path.name), read_bytes(path))
    if sibling := _crew_sibling(path, text):
        folder.add(storable(sibling.name), read_bytes(sibling))
    return _source(folder)


def parse_pipeline(files: Mapping[str, bytes | str], encoding: str | None = None) -> Source:
    """One file, a pipeline file with its prompt files, a crew's two, or a zip of these.

    A name's suffix gives the format; with no known suffix, the content does.
    """
    given: dict[str, bytes | str] = {}
    for name, content in files.items():
        given |= unzipped(name, content) if _is_zip(name) and isinstance(content, bytes) else {name: content}
    graph_files = list(given)
    if len(given) > 1:
        check_total(sum(map(len, given.values())))
        graph_files = _graph_files(given, encoding)
    folder = Folder(among(given, posixpath.dirname(graph_files[0]) if graph_files else ""), encoding)
    for name in graph_files:
        folder.add(posixpath.basename(name), given[name])
    source = _source(folder)
    used = set(map(posixpath.basename, source.files))
    if unused := [name for name in given if posixpath.basename(name) not in used]:
        return replace(source, notes=(*source.notes, f"These files were not used: {listed(unused)}."))
    return source


def _source(folder: Folder) -> Source:
    """The folder has read the file or the two files that describe the graph."""
    files = {name: unfenced(text) for name, text in folder.texts.items()}
    documents = {}
    for name, text in files.items():
        if not text.strip() and len(files) == 1:
            raise InputError(f"{name} is empty. Write at least one agent, as in 'agents: {{reader: You read.}}'.")
        if syntax_of(name, text) in DOCUMENT_SYNTAXES:
            documents[name] = document_of(name, text)
    with errors_naming(" and ".join(files) if len(files) <= 2 else listed(files, 4)):
        form, pipeline, notes = _single(files, documents, folder) if len(files) == 1 else _crew(documents, len(files))
    all_notes = (*notes, *remarks(pipeline))
    return Source(pipeline, all_notes, form, folder.texts | files, folder.links, tuple(folder.marked))


def _graph_files(given: Mapping[str, bytes | str], encoding: str | None) -> list[str]:
    """Of several files, the one or two that describe the graph."""
    documents, faults = {}, []
    for name, content in given.items():
        if SUFFIXES.get(PurePath(name).suffix.lower()) in DOCUMENT_SYNTAXES:
            try:
                documents[name] = document_of(name, unfenced(text_of(name, content, encoding)))
            except InputError as error:  # It may be a prompt, which need not parse.
                faults.append(error)
    own = [name for name, document in documents.items() if _is_native(document) or crewai.member_names(document)]
    if len(own) > 1:
        raise InputError(f"There are several pipeline files ({listed(own)}). Give one, with its prompt files.")
    if not own and faults:
        raise faults[0]
    crew = [name for name, document in documents.items() if _is_crew(name, document)]
    is_one_crew = len(crew) == 2 and posixpath.basename(crew[0]) != posixpath.basename(crew[1])
    return own or (crew if is_one_crew else list(given))


def _members(names: list[str], folder: Folder) -> dict[str, Any]:
    check_agent_count(len(names))
    members = {}
    for name in names:
        try:
            path = folder.read(f"agents/{name}.jsonc")
        except MissingFileError as missing:
            try:
                path = folder.read(f"agents/{name}.json")
            except MissingFileError:
                raise missing from None
        members[name] = document_of(path, folder.texts[path])
    return members


def _is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def _is_native(document: Any) -> bool:
    keys = set(map(usual_key, document)) if isinstance(document, dict) else set()
    return "agents" in keys and "tasks" not in keys


def _is_crew(name: str, document: Any) -> bool:
    """Many files give names with descriptions, so these are tasks only if the file's name or a field says so."""
    tasks = crewai.tasks_in(document)
    if tasks and ("task" in PurePath(name).name.lower() or "tasks" in document or crewai.has_task_fields(tasks)):
        return True
    return crewai.members_in(document) is not None


def _single(files: Mapping[str, str], documents: dict[str, Any], folder: Folder) -> tuple[Format, Pipeline, list[str]]:
    [(name, text)] = files.items()
    stem = PurePath(name).stem
    match syntax_of(name, text):
        case "mermaid":
            return "mermaid", *to_pipeline(mermaid.read_mermaid(with_unix_line_ends(text)), stem)
        case "dot":
            return "dot", *to_pipeline(dot.read_dot(with_unix_line_ends(text)), stem)
        case "graphml":
            return "graphml", *to_pipeline(read_graphml(text), stem)
    document = documents[name]
    if _is_native(document):
        return "pipeline", read_native(document, stem, folder.prompt), []
    if (members := crewai.member_names(document)) is not None:
        return "crewai", *crewai.read_project(document, _members(members, folder))
    if isinstance(document, dict) and (graph := node_link.graph_in(document)):
        return "node-link", *to_pipeline(node_link.read_node_link(graph), stem)
    if _is_crew(name, document):
        return _crew(documents, 1)
    raise InputError(
        "No agents were found. A pipeline file lists them under 'agents:', a line such as '  reader: You read.' each. "
        "Mermaid flowcharts, DOT, GraphML, node-link JSON and CrewAI's tasks.yaml or crew.jsonc are read too."
    )


def _crew(documents: dict[str, Any], file_count: int) -> tuple[Format, Pipeline, list[str]]:
    task_file = crewai.task_file(documents)
    if file_count > 2 or len(documents) != file_count or (task_file is None and file_count != 1):
        raise InputError(
            "These files are not one pipeline. Give one file, a pipeline file with its prompt files, "
            "or CrewAI's tasks.yaml and agents.yaml."
        )
    if task_file is None:
        raise InputError("This lists a crew's agents but not its tasks. Give tasks.yaml with it.")
    others = [document for name, document in documents.items() if name != task_file]
    members = crewai.members_in(others[0] if others else {"agents": documents[task_file].get("agents")})
    if others and others[0] is not None and members is None:
        raise InputError("Neither file lists agents with a role. Give CrewAI's tasks.yaml and agents.yaml.")
    return "crewai", *crewai.read_crew(crewai.tasks_in(documents[task_file]) or {}, members, "crew")


def _crew_sibling(path: Path, text: str) -> Path | None:
    stem = path.stem.lower()
    swapped = stem.replace("task", "agent") if "task" in stem else stem.replace("agent", "task")
    if swapped == stem or syntax_of(path.name, text) != "yaml":
        return None
    document = document_of(path.name, unfenced(text))
    if not _is_crew(path.name, document) or "agents" in map(usual_key, document):
        return None
    for other in sorted(path.parent.glob("*")):
        if other.name.lower() in (f"{swapped}.yaml", f"{swapped}.yml"):
            if other.resolve().parent not in (path.parent.resolve(), path.resolve().parent):
                raise InputError(f"{other} links to a file outside its folder. Put the file itself there.")
            return other
    return None
