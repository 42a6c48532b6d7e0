"""The workbench's own pipeline file, read from a YAML or JSON document and written back to one."""

import dataclasses
import re
from collections.abc import Callable, Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from mapro_core.document import plain
from mapro_core.errors import InputError
from mapro_core.pipeline.checks import check_agent_count, check_choices, check_pipeline, listed
from mapro_core.pipeline.formats.fields import as_typed, known_fields, read_name
from mapro_core.pipeline.formats.native_edges import edge_entries, read_edges
from mapro_core.pipeline.graph import Agent, Effort, Pipeline, Tool

_KEYS = ("name", "goal", "constants", "agents", "edges", "tools", "output", "loop_rounds")


class _Entry(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)

    @classmethod
    def written_keys(cls) -> tuple[str, ...]:
        return tuple(entry.alias or name for name, entry in cls.model_fields.items())


class _AgentEntry(_Entry):
    prompt: str = ""
    prompt_file: str | None = None
    system: str | None = None
    input: str | None = None
    candidates: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    max_tokens: int | None = Field(None, gt=0)
    effort: Effort | None = None
    locked: bool = False
    temperature: float | None = Field(None, ge=0, le=2)
    reply_schema: dict[str, Any] | None = Field(None, alias="schema")
    runs_code: bool = False
    label: str = ""


class _ToolEntry(_Entry):
    description: str = ""
    parameters: dict[str, Any] | None = None
    locked: bool = False


def read_native(document: dict[str, Any], default_name: str, prompt_in: Callable[[str], str]) -> Pipeline:
    """`prompt_in` gives the text of a prompt file."""
    fields = known_fields(document, _KEYS, "at the top of the file")
    entries = agent_entries(fields.get("agents"))
    check_agent_count(len(entries))
    rounds = str(fields.get("loop_rounds", Pipeline.loop_rounds))
    if not re.fullmatch(r"\d{1,6}", rounds):
        raise InputError(f"loop_rounds is {rounds[:40]!r}. Use a whole number, such as 2.")
    edges, routes = read_edges(fields.get("edges", []))
    pipeline = Pipeline(
        name=read_name(fields.get("name", default_name), "name"),
        agents=tuple(_agent(name, entry, prompt_in) for name, entry in entries),
        edges=edges,
        output=read_name(fields.get("output", ""), "output"),
        loop_rounds=int(rounds),
        goal=_goal(fields.get("goal", "")),
        routes=routes,
        tools=tuple(_tool(name, entry) for name, entry in tool_entries(fields.get("tools", {}))),
        constants=read_constants(fields.get("constants", {})),
    )
    check_pipeline(pipeline)
    check_choices(pipeline)
    if pipeline.output or pipeline.routes:
        return pipeline
    if len(pipeline.sinks) > 1:
        raise InputError(
            f"The pipeline ends at several agents ({listed(pipeline.sinks)}). Join them with edges, or name the one "
            f"whose reply is the answer, as in 'output: {pipeline.sinks[-1]}'."
        )
    return dataclasses.replace(pipeline, output=pipeline.sinks[0])


def native_document(pipeline: Pipeline, *, prompt_files: bool = False) -> dict[str, Any]:
    """The shortest document for this pipeline. It holds every prompt, unless it may point to `prompt_files`."""
    document: dict[str, Any] = {"name": pipeline.name}
    if pipeline.goal:
        document["goal"] = pipeline.goal
    if pipeline.constants:
        document["constants"] = dict(pipeline.constants)
    document["agents"] = {agent.name: _agent_entry(agent, prompt_files) for agent in pipeline.agents}
    if pipeline.arrows:
        document["edges"] = [entry for edge in pipeline.arrows for entry in edge_entries(pipeline, edge)]
    if pipeline.tools:
        document["tools"] = {tool.name: _given(tool, Tool(tool.name), _ToolEntry) for tool in pipeline.tools}
    if pipeline.output:
        document["output"] = pipeline.output
    if pipeline.loop_edges or pipeline.loop_rounds != Pipeline.loop_rounds:
        document["loop_rounds"] = pipeline.loop_rounds
    return document


def agent_entries(agents: Any) -> list[tuple[str, Any]]:
    if (entries := _named_entries(agents, "An agent's name")) is None:
        raise InputError(
            "'agents' must give each agent's name and prompt. Write one a line, as in '  reader: You read.'"
        )
    return entries


def tool_entries(tools: Any) -> list[tuple[str, Any]]:
    if (entries := _named_entries(tools, "A tool's name")) is None:
        raise InputError(
            "'tools' must give each tool's name and description. Write one a line, as in '  lookup: Finds an invoice.'"
        )
    return entries


def _named_entries(entries: Any, what: str) -> list[tuple[str, Any]] | None:
    """Each name and entry, from a mapping or from a list of entries that carry their `name`."""
    if isinstance(entries, dict):
        return [(read_name(name, what), entry) for name, entry in entries.items()]
    if isinstance(entries, list) and all(isinstance(entry, dict) and "name" in entry for entry in entries):
        return [
            (read_name(entry["name"], what), {key: value for key, value in entry.items() if key != "name"})
            for entry in entries
        ]
    return None


def _agent(name: str, entry: Any, prompt_in: Callable[[str], str]) -> Agent:
    if isinstance(entry, list):
        raise InputError(f"Agent {name!r} is a list. Give it one prompt, and put the others under 'candidates'.")
    entry = entry if isinstance(entry, dict) else {"prompt": entry}
    fields = known_fields(entry, _AgentEntry.written_keys(), f"in agent {name!r}")
    if isinstance(fields.get("tools"), str):
        fields["tools"] = [tool.strip() for tool in fields["tools"].split(",")]
    if isinstance(fields.get("effort"), str):
        fields["effort"] = fields["effort"].strip().lower()
    agent = Agent(name=name, **_validated(_AgentEntry, fields, f"agent {name!r}"))
    prompt = agent.prompt
    if agent.prompt_file is not None:
        if "prompt" in fields:
            raise InputError(f"Agent {name!r} has both a prompt and a prompt_file. Keep one of them.")
        try:
            prompt = prompt_in(agent.prompt_file)
        except InputError as error:
            raise type(error)(f"The prompt_file of agent {name!r}: {error}") from None
    return dataclasses.replace(agent, prompt=prompt if prompt.strip() else "", tools=tuple(dict.fromkeys(agent.tools)))


def _tool(name: str, entry: Any) -> Tool:
    entry = entry if isinstance(entry, dict) else {"description": entry}
    fields = known_fields(entry, _ToolEntry.written_keys(), f"in tool {name!r}")
    return Tool(name=name, **_validated(_ToolEntry, fields, f"tool {name!r}"))


def _validated(model: type[_Entry], fields: Mapping[str, Any], owner: str) -> dict[str, Any]:
    values = {key: plain(value, typed=key in ("schema", "parameters")) for key, value in fields.items()}
    try:
        return model.model_validate(values).model_dump(by_alias=True)
    except ValidationError as error:
        fault = error.errors()[0]
        reason = fault["msg"].replace("tuple", "list").replace("dictionary", "mapping").replace("Input", "It")
        remedy = "Put the text in quotes." if fault["type"] == "string_type" else "Correct it or remove it."
        raise InputError(f"{fault['loc'][0]!r} of {owner} is wrong. {reason}. {remedy}") from None


def _given(value: Agent | Tool, default: Agent | Tool, model: type[_Entry]) -> dict[str, Any]:
    return {key: getattr(value, key) for key in model.written_keys() if getattr(value, key) != getattr(default, key)}


def _agent_entry(agent: Agent, prompt_files: bool) -> str | dict[str, Any]:
    given = _given(agent, Agent(agent.name, ""), _AgentEntry)
    given.pop("prompt" if prompt_files and agent.prompt_file else "prompt_file", None)
    if "candidates" in given:
        given["candidates"] = list(agent.candidates)
    return agent.prompt if given.keys() <= {"prompt"} else given


def read_constants(entries: Any) -> dict[str, str]:
    if not isinstance(entries, dict):
        raise InputError("'constants' must give names and their values. Write one a line, as in '  date: 2025-06-01'.")
    for name, value in entries.items():
        if value is None or isinstance(value, dict | list):
            raise InputError(f"The constant {str(name)!r} is not text. Put its value in quotes.")
    return {read_name(name, "A constant's name"): as_typed(value) for name, value in entries.items()}


def _goal(value: Any) -> str:
    if not isinstance(value, str):
        raise InputError("'goal' must be text. Say in a sentence or two what you want of the pipeline.")
    return str(value).strip()
