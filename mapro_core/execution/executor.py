"""Run a pipeline's agents on a row through the model client, and score the result."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from mapro_core.data.rows import Row
from mapro_core.execution.metrics.verdict import Metric, quoted
from mapro_core.execution.programs import with_printed
from mapro_core.execution.rollout import NO_ROUTE, OUT_OF_TURNS, Rollout, Turn
from mapro_core.execution.routes import Routing
from mapro_core.execution.scheduler import Job, run_jobs
from mapro_core.execution.scoring import check_graded_agents, costed, scored, unscored
from mapro_core.execution.tools.toolbox import Toolbox
from mapro_core.execution.turns import MOST_TOOL_TURNS, agent_request, redraw_offset, take_turn
from mapro_core.models.calls import Client, Request, UnansweredError
from mapro_core.pipeline.checks import listed
from mapro_core.pipeline.conversations import sent_to
from mapro_core.pipeline.graph import END, Pipeline, Route
from mapro_core.pipeline.tools import tool_node


@dataclass(frozen=True)
class _RoutedTurn:
    """A turn, its place in the pipeline's schedule, and the conditions that its reply met."""

    place: int
    turn: Turn
    met: tuple[Route, ...] = ()

    @property
    def is_dead_end(self) -> bool:
        return self.turn.stop in (NO_ROUTE, OUT_OF_TURNS)


Outcome = _RoutedTurn | UnansweredError | None
"""Of a place in the schedule. One that is skipped holds the agent's turn before it, or None if there was none."""


def agent_calls(pipeline: Pipeline) -> int:
    """The model calls of a rollout, until some are measured: those of a long path, where a tool adds one."""
    routing = Routing(pipeline)
    most_routes = max(len(pipeline.routes_from(name)) for name in pipeline.names)
    return max(_calls_on_path(pipeline, routing, choice) for choice in range(max(most_routes, 1)))


def _calls_on_path(pipeline: Pipeline, routing: Routing, choice: int) -> int:
    """If every agent with conditions takes the one with this number, and every loop goes round to its limit."""
    met: dict[str, list[Route]] = {}
    for name in pipeline.names:
        if routes := pipeline.routes_from(name):
            back = [route for route in routes if route.edge in pipeline.loop_edges]
            met[name] = [routes[choice % len(routes)], *back]
    ran: set[int] = set()
    for place, slot in enumerate(pipeline.schedule):
        reached = {
            parent: routing.reaches((parent, slot.agent), met.get(parent, ())) if source in ran else None
            for parent, source in slot.reads
        }
        if not slot.reads or routing.starts(slot.agent, reached):
            ran.add(place)
    agents = (pipeline.agent(pipeline.schedule[place].agent) for place in ran)
    return sum(2 if agent.tools else 1 for agent in agents if agent.prompt)


class PipelineExecutor:
    """`rollout_calls` is what a rollout is expected to take. It is the most, if no agent has conditions or tools."""

    probe_calls = 1
    """The search probes only rows that it has rolled out, so every turn before the agent's is cached."""

    def __init__(self, pipeline: Pipeline, metric: Metric, client: Client, toolbox: Toolbox | None = None) -> None:
        check_graded_agents(metric, pipeline)
        self.toolbox = toolbox or Toolbox(pipeline)
        self._pipeline = pipeline
        self._metric = metric
        self._client = client
        self._routing = Routing(pipeline)
        self._schedule = pipeline.schedule
        self._previous = _previous_turns(pipeline)
        self._needs = [{source for _, source in slot.reads} for slot in self._schedule]
        for place, slot in enumerate(self._schedule):
            if slot.loop_round:
                self._needs[place].add(self._previous[place])
        self.rollout_calls = agent_calls(pipeline) + metric.calls

    def rollout(self, prompts: Mapping[str, str], row: Row, redrawn: Collection[str] = ()) -> Rollout:
        return costed(lambda: self._rollout(prompts, row, redrawn))

    def settings(self) -> list[Request]:
        """A request with each agent's settings and tools, and no text."""
        agents = (agent for agent in self._pipeline.agents if agent.prompt)
        return [replace(agent_request(agent, "", ""), tools=self.toolbox.specs(agent.tools, {})) for agent in agents]

    def probe(self, prompts: Mapping[str, str], row: Row, agent: str) -> Turn | None:
        routed, _ = self._run(prompts, row, self._places_up_to(agent))
        return next((each.turn for each in routed if each.turn.used(agent)), None)

    def _places_up_to(self, node: str) -> list[int]:
        """The first turn of this agent, or of each agent with this tool, and all the turns that those need."""
        needed: set[int] = set()
        for place, slot in reversed(list(enumerate(self._schedule))):
            nodes = (slot.agent, *map(tool_node, self._pipeline.agent(slot.agent).tools))
            if place in needed or (node in nodes and not slot.loop_round):
                needed |= {place, *self._needs[place]}
        return sorted(needed)

    def _rollout(self, prompts: Mapping[str, str], row: Row, redrawn: Collection[str]) -> Rollout:
        routed, error = self._run(prompts, row, range(len(self._schedule)), redrawn)
        turns = tuple(each.turn for each in routed)
        if error:
            return unscored(row, turns, error)
        if stuck := next((each.turn for each in routed if each.is_dead_end), None):
            return Rollout(row.id, turns, stuck.output, 0.0, self._why_stuck(stuck))
        final = next((each for each in reversed(routed) if each.turn.agent == self._pipeline.output), routed[-1])
        if final.turn.agent != self._pipeline.output and any(route.target != END for route in final.met):
            reason = (
                f"The loop had not ended after {self._pipeline.loop_rounds} rounds: "
                f"agent {final.turn.agent} still chose {final.turn.chose}."
            )
            return Rollout(row.id, turns, final.turn.output, 0.0, reason)
        return scored(self._metric, row, turns, final.turn.output)

    def _why_stuck(self, turn: Turn) -> str:
        if turn.stop == OUT_OF_TURNS:
            return f"Agent {turn.agent} was still calling tools after {MOST_TOOL_TURNS} turns, and gave no answer."
        conditions = listed(dict.fromkeys(route.text for route in self._pipeline.routes_from(turn.agent)))
        return (
            f"The reply of agent {turn.agent} matches no condition, so the row went nowhere. "
            f"It must give just one of {conditions}, but it is {quoted(turn.output)}."
        )

    def _run(
        self, prompts: Mapping[str, str], row: Row, places: Sequence[int], redrawn: Collection[str] = ()
    ) -> tuple[list[_RoutedTurn], UnansweredError | None]:
        """The turns that were taken, and the first failure.

        A failure stops only the turns that depend on it, so the outcome never depends on timing.
        """
        self.toolbox.check()
        outcomes: dict[int, Outcome] = {}

        def take(place: int, heard: Mapping[str, str]) -> None:
            try:
                outcomes[place] = self._routed(place, self._turn(place, prompts, row, heard, redrawn))
            except UnansweredError as error:
                outcomes[place] = error

        def job_at(place: int) -> Job | None:
            if failure := _first_failure(outcomes[source] for source in sorted(self._needs[place])):
                outcomes[place] = failure
                return None
            heard = self._heard(place, outcomes)
            if heard is None:
                outcomes[place] = outcomes.get(self._previous[place])
                return None
            return partial(take, place, heard)

        run_jobs({place: self._needs[place] for place in places}, job_at)
        routed, errors = [], []
        for place in places:
            outcome = outcomes[place]
            if isinstance(outcome, UnansweredError):
                errors.append(outcome)
            elif outcome and outcome.place == place:
                routed.append(outcome)
        return routed, errors[0] if errors else None

    def _heard(self, place: int, outcomes: Mapping[int, Outcome]) -> dict[str, str] | None:
        """The replies that have reached the agent, or None if it is not on the path.

        In a loop it reads each parent's latest reply, but only one given since its own last turn can start it.
        """
        slot, previous = self._schedule[place], self._previous[place]
        heard: dict[str, str] = {}
        reached_since: dict[str, bool | None] = {parent: None for parent, source in slot.reads if source >= previous}
        for parent, source in slot.reads:
            latest = outcomes[source]
            if not isinstance(latest, _RoutedTurn):
                continue
            reached = self._routing.reaches((parent, slot.agent), latest.met)
            if reached:
                heard[parent] = latest.turn.output
            if latest.place >= previous:
                reached_since[parent] = reached
        return heard if not slot.reads or self._routing.starts(slot.agent, reached_since) else None

    def _turn(
        self, place: int, prompts: Mapping[str, str], row: Row, heard: Mapping[str, str], redrawn: Collection[str]
    ) -> Turn:
        slot = self._schedule[place]
        agent, prompt = self._pipeline.agent(slot.agent), prompts[slot.agent]
        sent = sent_to(self._pipeline, agent.name, prompt, row, heard)
        if not prompt:
            return Turn(agent.name, sent.user, sent.user, heard=tuple(heard))
        draw = slot.loop_round + redraw_offset(agent.name, agent.tools, redrawn)
        request = agent_request(agent, sent.system, sent.user, draw, sent.earlier)
        turn = take_turn(self._client, replace(request, tools=self.toolbox.specs(agent.tools, prompts)), self.toolbox)
        return replace(turn, output=with_printed(turn.output) if agent.runs_code else turn.output, heard=tuple(heard))

    def _routed(self, place: int, turn: Turn) -> _RoutedTurn:
        routes = self._pipeline.routes_from(turn.agent)
        if not routes or turn.stop == OUT_OF_TURNS:
            return _RoutedTurn(place, turn)
        if met := self._routing.conditions_met(turn.agent, turn.output):
            chose = ", ".join(dict.fromkeys(route.text for route in met))
            return _RoutedTurn(place, replace(turn, chose=chose), met)
        if all(route.edge in self._pipeline.loop_edges for route in routes):
            return _RoutedTurn(place, turn)  # Its conditions only send work back, so with none met the loop has ended.
        return _RoutedTurn(place, replace(turn, stop=NO_ROUTE))


def _first_failure(outcomes: Iterable[Outcome]) -> Outcome:
    for outcome in outcomes:
        if isinstance(outcome, UnansweredError) or (outcome and outcome.is_dead_end):
            return outcome
    return None


def _previous_turns(pipeline: Pipeline) -> list[int]:
    """For each place in the schedule, that of the same agent in the round before, or -1."""
    latest: dict[str, int] = {}
    previous = []
    for place, slot in enumerate(pipeline.schedule):
        previous.append(latest.get(slot.agent, -1))
        latest[slot.agent] = place
    return previous
