"""Read a pipeline from a file of any supported format."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any

from mapro_core.errors import InputError
from mapro_core.pipeline.checks import listed
from mapro_core.pipeline.edits import feeding
from mapro_core.pipeline.formats import crewai, dot, mermaid, node_link
from mapro_core.pipeline.formats.diagram import edge_list, to_pipeline
from mapro_core.pipeline.formats.document import load
from mapro_core.pipeline.formats.graphml import read_graphml
from mapro_core.pipeline.formats.native import read_native, usual_key
from mapro_core.pipeline.formats.source import Format, Source
from mapro_core.pipeline.graph import Pipeline

__all__ = ["SUFFIXES", "Source", "decode", "parse_pipeline", "read_pipeline", "remarks", "syntax_of"]

MAX_BYTES = 2 * 1024 * 1024
SUFFIXES = {
    **dict.fromkeys((".yaml", ".yml"), "yaml"),
    **dict.fromkeys((".mmd", ".mermaid", ".md"), "mermaid"),
    **dict.fromkeys((".dot", ".gv"), "dot"),
    **dict.fromkeys((".graphml", ".xml"), "graphml"),
    ".json": "json",
}


def read_pipeline(path: str | Path) -> Source:
    """Either of a CrewAI crew's two files brings in the other from the same folder."""
    path = Path(path)
    files = {path.name: _read(path)}
    if sibling := _crew_sibling(path, files[path.name]):
        files[sibling.name] = _read(sibling)
    return parse_pipeline(files)


def decode(name: str, content: bytes) -> str:
    _check_size(name, len(content))
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name} is not UTF-8 text (see line {line}). Save it with the UTF-8 encoding.") from None


def parse_pipeline(files: Mapping[str, str]) -> Source:
    """One file, or a crew's two. A name's suffix gives the format; with no known suffix, the content does."""
    files = {name: _unfenced(text.removeprefix("\ufeff")) for name, text in files.items()}
    documents = {}
    for name, text in files.items():
        _check_size(name, len(text.encode(errors="replace")))
        if not text.strip() and len(files) == 1:
            raise InputError(f"{name} is empty. Write at least one agent, as in 'agents: {{reader: You read.}}'.")
        if (syntax := syntax_of(name, text)) in ("yaml", "json"):
            with _naming(name):
                documents[name] = load(text, as_json=syntax == "json")
    with _naming(" and ".join(files)):
        form, pipeline, notes = _crew(documents, len(files)) if len(files) != 1 else _single(files, documents)
    return Source(pipeline, (*notes, *remarks(pipeline)), form, files)


def syntax_of(name: str, text: str) -> str:
    if known := SUFFIXES.get(PurePath(name).suffix.lower()):
        return known
    if re.match(r'\s*(\{\s*"|\[)', text):
        return "json"
    if text.lstrip().startswith("<"):
        return "graphml"
    if dot.HEADER.match(text):
        return "dot"
    if mermaid.HEADER.match(_unix(text)) or re.search(r"^```\s?mermaid", text, re.MULTILINE):
        return "mermaid"
    return "yaml"


def remarks(pipeline: Pipeline) -> Iterator[str]:
    """What may surprise the owner of this pipeline when it runs, whatever format it came in."""
    if silent := [agent.name for agent in pipeline.agents if not agent.prompt]:
        yield f"These agents have no prompt, and pass their input on until you write one: {listed(silent)}."
    if pipeline.loop_edges:
        yield f"Each loop runs {pipeline.loop_rounds} times. It is closed by: {edge_list(pipeline.loop_edges)}."
    if not pipeline.output:
        return
    useful = feeding(pipeline, pipeline.output)
    if idle := [name for name in pipeline.names if name not in useful and not pipeline.routes_from(name)]:
        yield f"The work of these agents does not reach the output, {pipeline.output}: {listed(idle)}."


def _single(files: Mapping[str, str], documents: dict[str, Any]) -> tuple[Format, Pipeline, list[str]]:
    [(name, text)] = files.items()
    stem = PurePath(name).stem
    match syntax_of(name, text):
        case "mermaid":
            return "mermaid", *to_pipeline(mermaid.read_mermaid(_unix(text)), stem)
        case "dot":
            return "dot", *to_pipeline(dot.read_dot(_unix(text)), stem)
        case "graphml":
            return "graphml", *to_pipeline(read_graphml(text), stem)
    document = documents[name]
    if isinstance(document, dict):
        keys = set(map(usual_key, document))
        if "agents" in keys and "tasks" not in keys:
            return "pipeline", read_native(document, stem, _no_prompt_file), []
        if graph := node_link.graph_in(document):
            return "node-link", *to_pipeline(node_link.read_node_link(graph), stem)
        if crewai.tasks_in(document) or crewai.members_in(document):
            return _crew(documents, 1)
    raise InputError(
        "No agents were found. A pipeline file lists them under 'agents:', a line such as '  reader: You read.' each. "
        "Mermaid flowcharts, DOT, GraphML, node-link JSON and CrewAI's tasks.yaml are read too."
    )


def _no_prompt_file(path: str) -> str:
    raise InputError(f"{path} was not given. Give it together with the pipeline file.")


def _crew(documents: dict[str, Any], file_count: int) -> tuple[Format, Pipeline, list[str]]:
    task_file = crewai.task_file(documents)
    if file_count > 2 or len(documents) != file_count or (task_file is None and file_count != 1):
        raise InputError("These files are not one pipeline. Give one file, or CrewAI's tasks.yaml and agents.yaml.")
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
    with _naming(path.name):
        document = load(_unfenced(text))
    if not (crewai.tasks_in(document) or crewai.members_in(document)) or "agents" in map(usual_key, document):
        return None
    for other in sorted(path.parent.glob("*")):
        if other.name.lower() in (f"{swapped}.yaml", f"{swapped}.yml"):
            if other.resolve().parent not in (path.parent.resolve(), path.resolve().parent):
                raise InputError(f"{other} links to a file outside its folder. Put the file itself there.")
            return other
    return None


def _read(path: Path) -> str:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name the pipeline file in it, such as pipeline.yaml or tasks.yaml.")
    try:
        with path.open("rb") as file:
            return decode(path.name, file.read(MAX_BYTES + 1))
    except OSError as error:
        raise InputError(f"The pipeline file {path} cannot be read ({error.strerror}). Check the path.") from None


def _check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} is larger than 2 MB, the limit for a pipeline file. Shorten or split it.")


def _unfenced(text: str) -> str:
    """Text copied from a chat or a README, without the one code fence around it, on the same line numbers."""
    fenced = re.fullmatch(r"(\s*+)```[\w ]*+(\r?\n(?:(?!```)[^\n]*+\n)*+)```\s*", text)
    return fenced[1] + fenced[2] if fenced else text


def _unix(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text)


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
