"""What an optimizer is given: a pipeline, its goal, a metric and rows. Real and simulated tasks have this one form."""

import json
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from benchmarks.arena.calls import Answer, Call, Client, Message
from mapro_core.data.rows import Row, Splits
from mapro_core.data.splits import split
from mapro_core.execution.executor import PipelineExecutor
from mapro_core.execution.metrics.catalog import make_metric
from mapro_core.execution.metrics.verdict import Metric
from mapro_core.execution.rollout import Rollout
from mapro_core.execution.tools.python_tools import PythonTools
from mapro_core.execution.tools.toolbox import Toolbox
from mapro_core.models import calls
from mapro_core.models.calls import Reply, Request, ToolCall
from mapro_core.pipeline.formats.read import parse_pipeline
from mapro_core.pipeline.graph import Pipeline
from mapro_core.pipeline.tools import with_tool_nodes

TOOL_CALL = "<call> "


@dataclass(frozen=True)
class PromptSet:
    """A prompt for each agent. `demonstrations` are chat turns that an agent is sent between its prompt and input."""

    prompts: Mapping[str, str]
    demonstrations: Mapping[str, Sequence[Message]] = field(default_factory=dict)


@dataclass(frozen=True)
class Task:
    """`document` is laid out as a pipeline file. `rows` are divided between training and validation by `shares`."""

    name: str
    goal: str
    document: Mapping[str, Any]
    metric: str | Callable[..., Any]
    model: str
    rows: Sequence[Row]
    held_out: Sequence[Row]
    shares: tuple[float, float, float] = (150, 60, 0)
    tools: Mapping[str, Callable[..., Any]] = field(default_factory=dict)

    @cached_property
    def pipeline(self) -> Pipeline:
        """For every optimizer, a tool's description is one more prompt."""
        return with_tool_nodes(self._parsed)

    @cached_property
    def _toolbox(self) -> Toolbox:
        return Toolbox(self._parsed, [PythonTools(self.tools, self.name)])

    @cached_property
    def _parsed(self) -> Pipeline:
        return parse_pipeline({"pipeline.json": json.dumps(self.document)}).pipeline

    @property
    def percentages(self) -> tuple[float, ...]:
        return tuple(100 * share / sum(self.shares) for share in self.shares)

    @cached_property
    def splits(self) -> Splits:
        return split(self.rows, self.percentages, self.held_out)

    @cached_property
    def start(self) -> PromptSet:
        return PromptSet(self.pipeline.prompts)

    @cached_property
    def scorer(self) -> Metric:
        return make_metric(self.metric, [*self.rows, *self.held_out])

    def executor(self, client: calls.Client) -> PipelineExecutor:
        return PipelineExecutor(self._parsed, self.scorer, client, self._toolbox)

    def rollouts(self, chosen: PromptSet, rows: Sequence[Row], client: Client, concurrency: int = 1) -> list[Rollout]:
        executor = self.executor(_Agents(client, self.model, chosen.demonstrations))
        if concurrency == 1:
            return [executor.rollout(chosen.prompts, row) for row in rows]
        with ThreadPoolExecutor(concurrency) as threads:
            return list(threads.map(lambda row: executor.rollout(chosen.prompts, row), rows))


@dataclass(frozen=True)
class _Agents:
    client: Client
    model: str
    demonstrations: Mapping[str, Sequence[Message]]

    def ask(self, request: Request) -> Reply:
        response_format = None
        if request.schema:
            schema = {"name": "reply", "schema": dict(request.schema), "strict": False}
            response_format = json.dumps({"type": "json_schema", "json_schema": schema})
        messages = messages_of(request, self.demonstrations.get(request.agent or "", ()))
        return reply_of(self.client.ask(Call(self.model, messages, request.max_tokens, response_format)))


def messages_of(request: Request, shown: Sequence[Message] = ()) -> tuple[Message, ...]:
    """Those that the product sends over HTTP, so that both share a cache. Only simulated agents have tools, as text."""
    tools = (f"Tool {tool.name} {json.dumps(tool.parameters)}:\n{tool.description}" for tool in request.tools)
    turns = (
        Message(turn.role, turn.text + "".join(f"{TOOL_CALL}{call.name} {call.arguments}" for call in turn.tool_calls))
        for turn in request.messages
    )
    return Message("system", "\n".join([request.system, *tools])), *shown, *turns


def reply_of(answer: Answer) -> Reply:
    reply = Reply(answer.text, "done", answer.input_tokens, answer.output_tokens)
    if answer.finish_reason == "length":
        return replace(reply, stop="cut off")
    if answer.text.startswith(TOOL_CALL):
        name, _, arguments = answer.text.removeprefix(TOOL_CALL).partition(" ")
        return replace(reply, text="", tool_calls=(ToolCall("call", name, arguments),))
    return reply
