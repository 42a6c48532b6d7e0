"""The workbench's own pipeline file, read from a YAML or JSON document and written back to one."""

import dataclasses
import re
from typing import Any
from unicodedata import normalize

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from mapro_core.errors import InputError
from mapro_core.pipeline.checks import check_agent_count, check_pipeline, listed, suggestion
from mapro_core.pipeline.formats.document import plain
from mapro_core.pipeline.graph import Agent, Edge, Pipeline

_KEYS = ("name", "goal", "agents", "edges", "output", "loop_rounds")


class _AgentEntry(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)

    prompt: str = ""
    input: str | None = None
    candidates: tuple[str, ...] = ()
    max_tokens: int | None = Field(None, gt=0)
    locked: bool = False
    temperature: float | None = Field(None, ge=0, le=2)
    reply_schema: dict[str, Any] | None = Field(None, alias="schema")
    runs_code: bool = False
    label: str = ""


_AGENT_KEYS = tuple(entry.alias or name for name, entry in _AgentEntry.model_fields.items())


def read_native(document: dict[str, Any], default_name: str) -> Pipeline:
    fields = known_fields(document, _KEYS, "at the top of the file")
    entries = agent_entries(fields.get("agents"))
    check_agent_count(len(entries))
    rounds = str(fields.get("loop_rounds", Pipeline.loop_rounds))
    if not re.fullmatch(r"\d{1,6}", rounds):
        raise InputError(f"loop_rounds is {rounds[:40]!r}. Use a whole number, such as 2.")
    pipeline = Pipeline(
        name=_name(fields.get("name", default_name), "name"),
        agents=tuple(_agent(name, entry) for name, entry in entries),
        edges=_edges(fields.get("edges", [])),
        output=_name(fields.get("output", ""), "output"),
        loop_rounds=int(rounds),
        goal=_goal(fields.get("goal", "")),
    )
    check_pipeline(pipeline)
    if pipeline.output:
        return pipeline
    if len(pipeline.sinks) > 1:
        raise InputError(
            f"The pipeline ends at several agents ({listed(pipeline.sinks)}). Join them with edges, or name the one "
            f"whose reply is the answer, as in 'output: {pipeline.sinks[-1]}'."
        )
    return dataclasses.replace(pipeline, output=pipeline.sinks[0])


def native_document(pipeline: Pipeline) -> dict[str, Any]:
    """The shortest document that reads back as this pipeline."""
    document: dict[str, Any] = {"name": pipeline.name}
    if pipeline.goal:
        document["goal"] = pipeline.goal
    document["agents"] = {agent.name: _entry(agent) for agent in pipeline.agents}
    if pipeline.edges:
        document["edges"] = list(pipeline.edges)
    document["output"] = pipeline.output
    if pipeline.loop_edges or pipeline.loop_rounds != Pipeline.loop_rounds:
        document["loop_rounds"] = pipeline.loop_rounds
    return document


def known_fields(mapping: dict[str, Any], keys: tuple[str, ...], place: str) -> dict[str, Any]:
    """The mapping's filled entries under their usual spelling: "Max-Tokens" is max_tokens."""
    fields: dict[str, Any] = {}
    for written, value in mapping.items():
        key = usual_key(written)
        if key not in keys:
            raise InputError(f"Unknown key {str(written)!r} {place}. {suggestion(key, keys)}")
        if key in fields:
            raise InputError(f"The key {key!r} appears twice {place}. Remove one.")
        if value is not None:
            fields[key] = value
    return fields


def usual_key(written: str) -> str:
    return re.sub(r"[-\s]+", "_", written.strip().lower())


def agent_entries(agents: Any) -> list[tuple[str, Any]]:
    """Each agent's name and entry, from a mapping or from a list of entries that carry their `name`."""
    if isinstance(agents, dict):
        return [(_name(name, "An agent's name"), entry) for name, entry in agents.items()]
    if isinstance(agents, list) and all(isinstance(entry, dict) and "name" in entry for entry in agents):
        return [
            (_name(entry["name"], "An agent's name"), {key: value for key, value in entry.items() if key != "name"})
            for entry in agents
        ]
    raise InputError("'agents' must give each agent's name and prompt. Write one a line, as in '  reader: You read.'")


def _agent(name: str, entry: Any) -> Agent:
    if isinstance(entry, list):
        raise InputError(f"Agent {name!r} is a list. Give it one prompt, and put the others under 'candidates'.")
    fields = known_fields(entry if isinstance(entry, dict) else {"prompt": entry}, _AGENT_KEYS, f"in agent {name!r}")
    try:
        read = _AgentEntry.model_validate({key: plain(value, typed=key == "schema") for key, value in fields.items()})
    except ValidationError as error:
        fault = error.errors()[0]
        reason = fault["msg"].replace("tuple", "list").replace("dictionary", "mapping").replace("Input", "It")
        remedy = "Put the text in quotes." if fault["type"] == "string_type" else "Correct it or remove it."
        raise InputError(f"{fault['loc'][0]!r} of agent {name!r} is wrong. {reason}. {remedy}") from None
    agent = Agent(name=name, **read.model_dump(by_alias=True))
    return agent if agent.prompt.strip() else dataclasses.replace(agent, prompt="")


def _entry(agent: Agent) -> str | dict[str, Any]:
    default = Agent(agent.name, "")
    given = {key: getattr(agent, key) for key in _AGENT_KEYS if getattr(agent, key) != getattr(default, key)}
    if "candidates" in given:
        given["candidates"] = list(agent.candidates)
    return agent.prompt if given.keys() <= {"prompt"} else given


def _edges(entries: Any) -> tuple[Edge, ...]:
    if not isinstance(entries, list):
        raise InputError("'edges' must be a list. Write one hand-off a line, as in '- [reader, critic]'.")
    return tuple(dict.fromkeys(_edge(number, entry) for number, entry in enumerate(entries, 1)))


def _edge(number: int, entry: Any) -> Edge:
    if isinstance(entry, dict) and entry.keys() in ({"from", "to"}, {"source", "target"}):
        entry = [entry.get("from", entry.get("source")), entry.get("to", entry.get("target"))]
    elif isinstance(entry, str):
        entry = re.split(r"-?->", entry)
    if not isinstance(entry, list) or len(entry) != 2:
        raise InputError(f"Edge {number} is not a pair of agents. Write it as [from, to].")
    return _name(entry[0], f"The start of edge {number}"), _name(entry[1], f"The end of edge {number}")


def _goal(value: Any) -> str:
    if not isinstance(value, str):
        raise InputError("'goal' must be text. Say in a sentence or two what you want of the pipeline.")
    return str(value).strip()


def _name(value: Any, what: str) -> str:
    if not isinstance(value, str | int):
        raise InputError(f"{what} must be one name. Write it as text, in quotes if need be.")
    return normalize("NFC", str(value).strip())
