"""Run the user's own function in place of the pipeline's executor."""

from collections.abc import Collection, Mapping
from contextlib import closing
from typing import Any

from mapro_core.data.rows import Row
from mapro_core.errors import InputError
from mapro_core.execution import functions
from mapro_core.execution.agent_client import AgentClient, Shared, check_known
from mapro_core.execution.executor import agent_calls
from mapro_core.execution.loopback.server import Loopback
from mapro_core.execution.metrics.verdict import Metric
from mapro_core.execution.rollout import Rollout, Turn
from mapro_core.execution.scoring import check_graded_agents, costed, scored, unreadable, unscored
from mapro_core.execution.tools.toolbox import Toolbox
from mapro_core.execution.turns import agent_request
from mapro_core.models.calls import Client, Request, UnansweredError
from mapro_core.pipeline.conversations import whole_inputs
from mapro_core.pipeline.graph import Pipeline
from mapro_core.pipeline.template import without_tags
from mapro_core.pipeline.tools import descriptions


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
        self._pipeline = pipeline
        self._metric = metric
        self._shared = Shared(pipeline, client, toolbox or Toolbox(pipeline), Loopback())
        self._function = functions.load(function)
        self._arguments = functions.takes(self._function, (3, 2), "f(prompts, inputs) or f(prompts, inputs, client)")
        self.uses_client = self._arguments == 3
        self.probe_calls = max(1, agent_calls(pipeline))
        self.rollout_calls = self.probe_calls + metric.calls

    def rollout(self, prompts: Mapping[str, str], row: Row, redrawn: Collection[str] = ()) -> Rollout:
        return costed(lambda: self._rollout(prompts, row, redrawn))

    def settings(self) -> list[Request]:
        """A request with the settings that the pipeline file gives each agent, if the function takes the client."""
        return [agent_request(agent, "", "") for agent in self._pipeline.agents if agent.prompt and self.uses_client]

    def probe(self, prompts: Mapping[str, str], row: Row, agent: str) -> Turn | None:
        turns, _ = self._turns_and_output(prompts, row)
        return next((turn for turn in turns if turn.used(agent)), None)

    def _rollout(self, prompts: Mapping[str, str], row: Row, redrawn: Collection[str]) -> Rollout:
        turns, outcome = self._turns_and_output(prompts, row, redrawn)
        if isinstance(outcome, functions.UnreadableError):
            return unreadable(row, turns, outcome)
        if isinstance(outcome, Exception):
            return unscored(row, (), outcome)
        return scored(self._metric, row, turns, outcome)

    def _turns_and_output(
        self, prompts: Mapping[str, str], row: Row, redrawn: Collection[str] = ()
    ) -> tuple[tuple[Turn, ...], str | Exception]:
        """The turns, as far as they got, and the output or what ended them early."""
        sent = {name: without_tags(text) for name, text in {**descriptions(self._pipeline), **prompts}.items()}
        with closing(AgentClient(self._shared, sent, row, redrawn)) as client:
            try:
                return self._call_function(sent, row, client)
            except (UnansweredError, functions.UnreadableError) as error:
                return tuple(client.turns), error

    def _call_function(self, prompts: Mapping[str, str], row: Row, client: AgentClient) -> tuple[tuple[Turn, ...], str]:
        arguments = dict(prompts), dict(whole_inputs(row)), client
        try:
            result = functions.call(self._function, *arguments[: self._arguments])
        finally:
            # A pause or a spent budget must get through even if the function caught or wrapped it.
            if client.errors:
                stopping = [error for error in client.errors if not isinstance(error, UnansweredError)]
                raise (stopping or client.errors)[0]
        if isinstance(result, str) and client.turns:
            return tuple(client.turns), result
        entries = list(result.items()) if isinstance(result, Mapping) else result
        if not isinstance(entries, (list, tuple)) or not entries:
            raise self._misshapen(result)
        turns = tuple(map(self._turn, entries))
        final = next((turn for turn in reversed(turns) if turn.agent == self._pipeline.output), turns[-1])
        return turns, final.output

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
        check_known(self._pipeline, turn.agent)
        return turn

    def _misshapen(self, value: object) -> InputError:
        return InputError(
            f"The function {functions.name_of(self._function)} returned {value!r:.80}. Return a list with "
            "(agent, input, output), three texts, for each agent that ran. If the calls went through the client, "
            "the output as one text will do."
        )
