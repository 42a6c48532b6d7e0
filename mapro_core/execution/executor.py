"""Run a pipeline's agents on a row through the model client, and score the result."""

from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextvars import copy_context

from mapro_core.data.rows import Row
from mapro_core.execution.metrics.verdict import Metric
from mapro_core.execution.programs import with_printed
from mapro_core.execution.rollout import REDRAW, Rollout, Turn
from mapro_core.execution.scoring import check_graded_agents, costed, scored, unscored
from mapro_core.models.calls import Client, Request, UnansweredError
from mapro_core.pipeline.graph import Agent, Pipeline
from mapro_core.pipeline.requests import turn_text

Outcomes = dict[int, Turn | UnansweredError]
"""By place in the schedule. A turn that reads a failed one takes over its error."""


def agent_request(agent: Agent, system: str, user: str, draw: int = 0) -> Request:
    """The request of one turn, with the settings that the agent declares."""
    limit = agent.max_tokens or Request.max_tokens
    return Request("agent", system, user, limit, agent.temperature, agent.schema, agent.name, draw)


def agent_calls(pipeline: Pipeline) -> int:
    return sum(bool(pipeline.prompts[slot.agent]) for slot in pipeline.schedule)


class PipelineExecutor:
    """`rollout_calls` is the most model calls that a rollout takes."""

    probe_calls = 1
    """The search probes only rows that it has rolled out, so every turn before the agent's is cached."""

    def __init__(self, pipeline: Pipeline, metric: Metric, client: Client) -> None:
        check_graded_agents(metric, pipeline)
        self._pipeline = pipeline
        self._metric = metric
        self._client = client
        self._schedule = pipeline.schedule
        self._probes = _first_turns_with_ancestors(pipeline)
        self.rollout_calls = agent_calls(pipeline) + metric.calls

    def rollout(self, prompts: Mapping[str, str], row: Row, redrawn: Collection[str] = ()) -> Rollout:
        return costed(lambda: self._rollout(prompts, row, redrawn))

    def _rollout(self, prompts: Mapping[str, str], row: Row, redrawn: Collection[str]) -> Rollout:
        outcomes = self._play(prompts, row, range(len(self._schedule)), redrawn)
        turns = tuple(outcome for outcome in outcomes if isinstance(outcome, Turn))
        for outcome in outcomes:
            if isinstance(outcome, UnansweredError):
                return unscored(row, turns, outcome)
        output = next(turn.output for turn in reversed(turns) if turn.agent == self._pipeline.output)
        return scored(self._metric, row, turns, output)

    def probe(self, prompts: Mapping[str, str], row: Row, agent: str) -> Turn | None:
        outcome = self._play(prompts, row, self._probes[agent])[-1]
        return outcome if isinstance(outcome, Turn) else None

    def _play(
        self, prompts: Mapping[str, str], row: Row, places: Sequence[int], redrawn: Collection[str] = ()
    ) -> list[Turn | UnansweredError]:
        """A failure stops only the turns that depend on it, so the outcome never depends on timing."""
        outcomes: Outcomes = {}

        def play(place: int) -> Turn | UnansweredError:
            slot = self._schedule[place]
            heard = {}
            for parent, source in slot.reads:
                if isinstance(outcome := outcomes[source], UnansweredError):
                    return outcome
                heard[parent] = outcome.output
            draw = slot.loop_round + (REDRAW if slot.agent in redrawn else 0)
            try:
                return self._turn(slot.agent, prompts[slot.agent], row, heard, draw)
            except UnansweredError as error:
                return error

        _when_ready({place: {source for _, source in self._schedule[place].reads} for place in places}, play, outcomes)
        return [outcomes[place] for place in places]

    def _turn(self, name: str, prompt: str, row: Row, heard: Mapping[str, str], draw: int) -> Turn:
        system, user = turn_text(self._pipeline, name, prompt, row.inputs, heard)
        if not prompt:
            return Turn(name, user, user)
        agent = self._pipeline.agent(name)
        reply = self._client.ask(agent_request(agent, system, user, draw))
        return Turn(name, user, with_printed(reply.text) if agent.runs_code else reply.text, reply.stop)


def _when_ready(needs: dict[int, set[int]], play: Callable[[int], Turn | UnansweredError], done: Outcomes) -> None:
    """Play each turn once those it needs are done. A turn with nothing to run beside it stays on this thread."""
    readers: dict[int, list[int]] = {place: [] for place in needs}
    for place, sources in needs.items():
        for source in sources:
            readers[source].append(place)
    ready = [place for place, sources in needs.items() if not sources]
    running: dict[Future[Turn | UnansweredError], int] = {}
    with ThreadPoolExecutor(max_workers=32) as threads:
        while ready or running:
            if len(ready) == 1 and not running:
                finished = {ready[0]: play(ready[0])}
            else:
                running.update((threads.submit(copy_context().run, play, place), place) for place in ready)
                finished = {running.pop(turn): turn.result() for turn in wait(running, None, FIRST_COMPLETED).done}
            done.update(finished)
            ready = []
            for source in finished:
                for place in readers[source]:
                    needs[place].remove(source)
                    if not needs[place]:
                        ready.append(place)


def _first_turns_with_ancestors(pipeline: Pipeline) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    lineage: list[frozenset[int]] = []
    for place, slot in enumerate(pipeline.schedule):
        lineage.append(frozenset([place]).union(*(lineage[source] for _, source in slot.reads)))
        if slot.agent not in found:
            found[slot.agent] = sorted(lineage[place])
    return found
