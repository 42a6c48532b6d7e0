"""Which file each prompt is written back to, and a diff of files that `git apply` takes."""

import difflib
import posixpath
import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import count

from mapro_core.pipeline.formats.files.folder import inside
from mapro_core.pipeline.formats.source import Source
from mapro_core.pipeline.graph import Agent, Pipeline
from mapro_core.pipeline.template import placeholder_name


def with_own_files(pipeline: Pipeline, source: Source) -> Pipeline:
    """Agents that shared a file, and no longer share its text, get a file each. One whose prompt is as it was stays."""
    holders = [agent for agent in pipeline.agents if agent.prompt_file]
    # The unchanged come first, and so keep their files.
    holders.sort(key=lambda agent: agent.prompt != source.pipeline.prompts.get(agent.name))
    taken = {*source.files, *source.links.values(), *map(_path, holders)}
    kept: dict[str, str] = {}
    moved: dict[str, Agent] = {}
    for agent in holders:
        place = source.links.get(_path(agent), _path(agent))
        if kept.setdefault(place, agent.prompt) != agent.prompt:
            moved[agent.name] = replace(agent, prompt_file=_unused_path(agent, taken))
            taken.add(_path(moved[agent.name]))
    return replace(pipeline, agents=tuple(moved.get(agent.name, agent) for agent in pipeline.agents))


def prompt_files(pipeline: Pipeline, before: Mapping[str, str]) -> dict[str, str]:
    """The text of each prompt file. It keeps the line ends that it had `before`."""
    return {
        _path(agent): _with_line_ends_of(before.get(_path(agent), ""), agent.prompt)
        for agent in pipeline.agents
        if agent.prompt_file
    }


def diff(source: Source, after: Mapping[str, str]) -> str:
    """Paths start from the pipeline's folder, and name the file behind a link."""
    patches: dict[str, list[str]] = {}
    for name, text in after.items():
        mark = "\ufeff" if name in source.marked else ""
        path = source.links.get(name, name)
        old, new = _lines(mark + source.files.get(name, "")), _lines(mark + text)
        old_name = _header(f"a/{path}") if name in source.files else "/dev/null"
        patches[path] = list(difflib.unified_diff(old, new, old_name, _header(f"b/{path}")))
    lines = [line for patch in patches.values() for line in patch]
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def _with_line_ends_of(old: str, prompt: str) -> str:
    if old.replace("\r\n", "\n") == prompt:
        return old
    return re.sub(r"\r?\n", "\r\n" if "\r\n" in old else "\n", prompt)


def _path(agent: Agent) -> str:
    return inside(agent.prompt_file or "")


def _unused_path(agent: Agent, taken: set[str]) -> str:
    stem, suffix = posixpath.splitext(_path(agent))
    name = placeholder_name(agent.name)[:40]
    paths = (f"{stem}.{name}{number if number > 1 else ''}{suffix}" for number in count(1))
    return next(path for path in paths if path not in taken)


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _header(path: str) -> str:
    """A tab tells `patch` where a name with spaces ends."""
    return f"{path}\t" if " " in path else path
