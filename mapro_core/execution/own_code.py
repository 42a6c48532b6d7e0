"""Run the user's own function in place of the pipeline's executor."""

import threading
from collections import Counter
from collections.abc import Collection, Mapping
from contextvars import copy_context
from typing import Any

from mapro_core.data.rows import Row
from mapro_core.errors import InputError
from mapro_core.execution import functions
from mapro_core.execution.executor import agent_calls
from mapro_core.execution.metrics.verdict import Metric
from mapro_core.execution.rollout import REDRAW, Rollout, Turn
from mapro_core.execution.scoring import check_graded_agents, costed, scored, unreadable, unscored
from mapro_core.execution.tools.toolbox import Toolbox
from mapro_core.execution.turns import agent_request
from mapro_core.models.calls import Client, UnansweredError
from mapro_core.pipeline.checks import suggestion
from mapro_core.pipeline.graph import Pipeline
from mapro_core.pipeline.template import without_tags


class AgentClient:
    """What the function is offered for one row. Its calls are cached, counted and capped like any other."""

    def __init__(
        self, pipeline: Pipeline, prompts: Mapping[str, str], client: Client, redrawn: Collection[str] = ()
    ) -> None:
        self.redrawn = redrawn
        self._context = copy_context()  # The function may ask from threads of its own, which must share the bill.
        self._pipeline = pipeline
        self._prompts = prompts
        self._client = client
        self._lock = threading.Lock()
        self._asked: Counter[tuple[str, str, str]] = Counter()
        self.turns: list[Turn] = []
        self.errors: list[Exception] = []

    def ask(self, agent: str, text: str, *, system: str | None = None) -> str:
        """The agent's reply to `text`. The system message is its prompt, unless you give one made from that."""
        _check_known(self._pipeline, agent)
        system = self._prompts[agent] if system is None else system
        with self._lock:
            draw = self._asked[agent, system, text] + (REDRAW if agent in self.redrawn else 0)
            self._asked[agent, system, text] += 1
        request = agent_request(self._pipeline.agent(agent), system, text, draw)
        try:
            reply = self._context.copy().run(self._client.ask, request)
        except Exception as error:
            self.errors.append(error)
            raise
        self.turns.append(Turn(agent, text, reply.text, reply.stop))
        return reply.text


class OwnCodeExecutor:
    """Calls `function(prompts, inputs)` or `function(prompts, inputs, client)` once for each rollout or probe."""

    def __init__(
        self,
        pipeline: Pipeline,
        metric: Metric,
        client: Client,
        function: functions.Function | str,
        toolbox: Toolbox | None = None,
    ) -> None:
        check_graded_agents(metric, pipeline)
        self.toolbox = toolbox or Toolbox(pipeline)
        self._pipeline = pipeline
        self._metric = metric
        self._client = client
        self._function = functions.load(function)
        self._arguments = functions.takes(self._function, (3, 2), "f(prompts, inputs) or f(prompts, inputs, client)")
        self.probe_calls = max(1, agent_calls(pipeline))
        self.rollout_calls = self.probe_calls + metric.calls

    def rollout(self, prompts: Mapping[str, str], row: Row, redrawn: Collection[str] = ()) -> Rollout:
        return costed(lambda: self._rollout(prompts, row, redrawn))

    def probe(self, prompts: Mapping[str, str], row: Row, agent: str) -> Turn | None:
        return next((turn for turn in self._played(prompts, row)[0] if turn.agent == agent), None)

    def _rollout(self, prompts: Mapping[str, str], row: Row, redrawn: Collection[str]) -> Rollout:
        turns, error = self._played(prompts, row, redrawn)
        if isinstance(error, functions.UnreadableError):
            return unreadable(row, turns, error)
        if error:
            return unscored(row, (), error)
        final = next((turn for turn in reversed(turns) if turn.agent == self._pipeline.output), turns[-1])
        return scored(self._metric, row, turns, final.output)

    def _played(
        self, prompts: Mapping[str, str], row: Row, redrawn: Collection[str] = ()
    ) -> tuple[tuple[Turn, ...], Exception | None]:
        """The turns, as far as they got, and what ended them early."""
        sent = {name: without_tags(prompt) for name, prompt in prompts.items()}
        client = AgentClient(self._pipeline, sent, self._client, redrawn)
        try:
            return self._run(sent, row, client), None
        except (UnansweredError, functions.UnreadableError) as error:
            return tuple(client.turns), error

    def _run(self, prompts: Mapping[str, str], row: Row, client: AgentClient) -> tuple[Turn, ...]:
        try:
            result = functions.call(self._function, *(dict(prompts), dict(row.inputs), client)[: self._arguments])
        finally:
            # A pause or a spent budget must get through even if the function caught or wrapped it.
            if client.errors:
                raise min(client.errors, key=lambda error: isinstance(error, UnansweredError))
        entries = list(result.items()) if isinstance(result, Mapping) else result
        if not isinstance(entries, (list, tuple)) or not entries:
            raise self._misshapen(result)
        return tuple(map(self._turn, entries))

    def _turn(self, entry: Any) -> Turn:
        match entry:
            case Turn():
                turn = entry
            case (
                (str(agent), str(read), str(wrote))
                | (str(agent), (str(read), str(wrote)) | {"input": str(read), "output": str(wrote)})
                | {"agent": str(agent), "input": str(read), "output": str(wrote)}
            ):
                turn = Turn(agent, read, wrote)
            case _:
                raise self._misshapen(entry)
        _check_known(self._pipeline, turn.agent)
        return turn

    def _misshapen(self, value: object) -> InputError:
        return InputError(
            f"The function {functions.name_of(self._function)} returned {value!r:.80}. Return a list with "
            "(agent, input, output), three texts, for each agent that ran."
        )


def _check_known(pipeline: Pipeline, agent: str) -> None:
    if agent not in pipeline.prompts:
        raise InputError(
            f"Your function names {agent!r}, which is not an agent of the pipeline. "
            + suggestion(str(agent), pipeline.names)
        )
