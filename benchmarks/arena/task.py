"""What an optimizer is given: a pipeline, its goal, a metric and rows. Real and simulated tasks have this one form."""

import json
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from benchmarks.arena.calls import Call, Client, Message
from mapro_core.data.rows import Row, Splits
from mapro_core.data.splits import split
from mapro_core.execution.executor import PipelineExecutor
from mapro_core.execution.metrics.catalog import make_metric
from mapro_core.execution.metrics.verdict import Metric
from mapro_core.execution.rollout import Rollout
from mapro_core.models.calls import Reply, Request
from mapro_core.pipeline.formats.read import parse_pipeline
from mapro_core.pipeline.graph import Pipeline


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

    @cached_property
    def pipeline(self) -> Pipeline:
        return parse_pipeline({"pipeline.json": json.dumps(self.document)}).pipeline

    @cached_property
    def splits(self) -> Splits:
        return split(self.rows, self.shares, self.held_out)

    @cached_property
    def start(self) -> PromptSet:
        return PromptSet(self.pipeline.prompts)

    @cached_property
    def scorer(self) -> Metric:
        return make_metric(self.metric, [*self.rows, *self.held_out])

    def rollouts(self, chosen: PromptSet, rows: Sequence[Row], client: Client, concurrency: int = 1) -> list[Rollout]:
        agents = _Agents(client, self.model, chosen.demonstrations)
        executor = PipelineExecutor(self.pipeline, self.scorer, agents)
        if concurrency == 1:
            return [executor.rollout(chosen.prompts, row) for row in rows]
        with ThreadPoolExecutor(concurrency) as threads:
            return list(threads.map(lambda row: executor.rollout(chosen.prompts, row), rows))


@dataclass(frozen=True)
class _Agents:
    """Turns the executor's requests into the calls that the product sends over HTTP, so that both share a cache."""

    client: Client
    model: str
    demonstrations: Mapping[str, Sequence[Message]]

    def ask(self, request: Request) -> Reply:
        shown = self.demonstrations.get(request.agent or "", ())
        messages = (Message("system", request.system), *shown, Message("user", request.user))
        response_format = None
        if request.schema:
            schema = {"name": "reply", "schema": dict(request.schema), "strict": False}
            response_format = json.dumps({"type": "json_schema", "json_schema": schema})
        answer = self.client.ask(Call(self.model, messages, request.max_tokens, response_format))
        if answer.finish_reason == "length":
            return Reply(answer.text, "cut off", answer.input_tokens, answer.output_tokens)
        return Reply(answer.text, "done", answer.input_tokens, answer.output_tokens)
