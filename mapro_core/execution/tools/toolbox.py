"""The one way to a tool: the check of its arguments, the cache of its results, and the time limit."""

import copy
import hashlib
import json
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from mapro_core.errors import InputError
from mapro_core.execution.rollout import ToolUse
from mapro_core.execution.tools.source import ToolError, ToolSource
from mapro_core.models.calls import ToolCall, ToolSpec
from mapro_core.models.stop_signal import POLL_SECONDS
from mapro_core.pipeline.checks import listed, suggestion
from mapro_core.pipeline.graph import Pipeline, Tool
from mapro_core.pipeline.template import without_tags
from mapro_core.pipeline.tools import tool_node

TIMEOUT_SECONDS = 60.0
LONGEST_RESULT = 200_000  # characters: about 50,000 tokens, paid for again on each later call of the turn


class Result(NamedTuple):
    text: str
    failed: bool = False


class Results(Protocol):
    """Where results are kept. Those that are `shared` may serve other runs too."""

    def get(self, key: str) -> Result | None: ...

    def put(self, key: str, result: Result, shared: bool) -> None: ...


@dataclass(frozen=True)
class _FoundTool:
    source: ToolSource
    spec: ToolSpec


class Toolbox:
    """The tools of one pipeline. Safe to call from many threads. `check_halt` raises once the run is to stop."""

    def __init__(
        self,
        pipeline: Pipeline,
        sources: Sequence[ToolSource] = (),
        results: Results | None = None,
        timeout: float = TIMEOUT_SECONDS,
        check_halt: Callable[[], None] = lambda: None,
    ) -> None:
        if not 0 < timeout < float("inf"):
            raise InputError(f"The time limit of a tool is {timeout:g}. Give a number of seconds above 0.")
        self._pipeline = pipeline
        self._sources = sources
        self._results = results
        self._timeout = timeout
        self._check_halt = check_halt
        self._scope = ""
        self._found: dict[str, _FoundTool] = {}
        self._lock = threading.Lock()
        self._calls: dict[str, Future[Result]] = {}  # finished or under way, by key

    def check(self) -> None:
        """Refuse a tool that no source has. This starts an MCP server, but calls no tool."""
        for tool in used_tools(self._pipeline):
            self._tool(tool)

    def with_source(self, source: ToolSource, scope: str) -> "Toolbox":
        """For tools that own code passes. They may hold the state of a row, so each `scope` has its own results."""
        other = copy.copy(self)
        other._sources = [source]
        other._scope = scope
        other._found = {}
        return other

    def specs(self, tools: Sequence[str], prompts: Mapping[str, str]) -> tuple[ToolSpec, ...]:
        """What a model is told of these tools, with the descriptions that are being tried."""
        given = (self._tool(tool).spec for tool in tools)
        return tuple(
            ToolSpec(spec.name, without_tags(prompts.get(tool_node(spec.name)) or spec.description), spec.parameters)
            for spec in given
        )

    def use(self, call: ToolCall, offered: Collection[str]) -> ToolUse:
        """A mistake in the call, an error and a timeout all become a result that the agent reads."""
        try:
            arguments = self._arguments(call, offered)
        except ToolError as error:
            return ToolUse(call.name, call.arguments, _failure(str(error)).text, failed=True)
        result = self._result(call.name, arguments)
        return ToolUse(call.name, call.arguments, result.text, result.failed)

    def _tool(self, name: str) -> _FoundTool:
        if name not in self._found:
            self._found[name] = self._find(name)
        return self._found[name]

    def _find(self, name: str) -> _FoundTool:
        if not self._sources:
            raise InputError(
                f"Nothing supplies the pipeline's tools ({listed(used_tools(self._pipeline))}). Give a Python file "
                "with a function for each (--tools FILE.py), or an MCP server (--mcp COMMAND)."
            )
        source = next((source for source in self._sources if name in source.names()), None)
        if source is None:
            known = [tool for source in self._sources for tool in source.names()]
            where = " or ".join(source.name for source in self._sources)
            remedy = suggestion(name, known) if known else "Define a function of that name."
            raise InputError(f"There is no tool {name!r} in {where}. {remedy}")
        tool = next((tool for tool in self._pipeline.tools if tool.name == name), Tool(name))
        description = tool.description or source.spec(name).description
        parameters = source.spec(name).parameters if tool.parameters is None else tool.parameters
        return _FoundTool(source, ToolSpec(name, description, parameters))

    def _arguments(self, call: ToolCall, offered: Collection[str]) -> dict[str, Any]:
        if call.name not in offered:
            raise ToolError(f"There is no tool {call.name!r}. The tools are: {', '.join(offered)}.")
        try:
            arguments = json.loads(call.arguments.strip() or "{}")
        except (ValueError, RecursionError):
            arguments = None
        if not isinstance(arguments, dict):
            raise ToolError("The arguments are not a JSON object.")
        # A function may have keywords that the model was not meant to set, such as `dry_run`.
        schema = self._tool(call.name).spec.parameters
        if "properties" in schema and not schema.get("additionalProperties"):
            for name in arguments:
                if name not in schema["properties"]:
                    raise ToolError(f"There is no parameter {name!r}. It takes: {', '.join(schema['properties'])}.")
        return arguments

    def _result(self, tool: str, arguments: dict[str, Any]) -> Result:
        """Rollouts that make the same call at the same time share it."""
        source = self._tool(tool).source
        call = json.dumps([source.identity, self._scope, tool, arguments], sort_keys=True)
        key = hashlib.sha256(call.encode()).hexdigest()[:32]
        self._check_halt()
        with self._lock:
            if key not in self._calls:
                self._calls[key] = Future()
                threading.Thread(target=self._fetch, args=(key, source, tool, arguments), daemon=True).start()
            future = self._calls[key]
        while not wait([future], POLL_SECONDS).done:
            self._check_halt()
        return future.result()

    def _fetch(self, key: str, source: ToolSource, tool: str, arguments: dict[str, Any]) -> None:
        """On a thread of its own, so that a result that arrives after a pause is still stored."""
        future = self._calls[key]
        try:
            result = self._results.get(key) if self._results else None
            if result is None:
                result = self._call_within_limit(source, tool, arguments)
                if self._results:
                    self._results.put(key, result, shared=source.identity is not None and not result.failed)
        except BaseException as error:
            future.set_exception(error)
        else:
            future.set_result(result)

    def _call_within_limit(self, source: ToolSource, tool: str, arguments: dict[str, Any]) -> Result:
        """Python cannot interrupt a function, so one that takes too long is left to end by itself."""
        outcome: Future[str] = Future()

        def call() -> None:
            try:
                outcome.set_result(source.call(tool, arguments))
            except BaseException as error:
                outcome.set_exception(error)

        threading.Thread(target=call, daemon=True).start()
        if not wait([outcome], min(self._timeout, threading.TIMEOUT_MAX)).done:
            return _failure(f"The tool gave no result in {self._timeout:g} seconds.")
        try:
            text = outcome.result()
        except ToolError as error:
            return _failure(str(error)[:LONGEST_RESULT])
        if len(text) > LONGEST_RESULT:
            return _failure(f"The result has {len(text):,} characters, and the limit is {LONGEST_RESULT:,}.")
        return Result(_storable(text))


def used_tools(pipeline: Pipeline) -> list[str]:
    return list(dict.fromkeys(tool for agent in pipeline.agents for tool in agent.tools))


def _failure(cause: str) -> Result:
    return Result(_storable(f"Error: {cause}"), failed=True)


def _storable(text: str) -> str:
    """Half of a surrogate pair, as in a file name that is not UTF-8, could be neither stored nor sent."""
    return text.encode(errors="replace").decode()
