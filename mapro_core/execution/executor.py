"""Run a pipeline's agents on a row through the model client, and score the result."""

from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from dataclasses import dataclass, replace
from functools import partial

from mapro_core.data.rows import Row
from mapro_core.execution.metrics.verdict import Metric, quoted
from mapro_core.execution.programs import with_printed
from mapro_core.execution.rollout import NO_ROUTE, OUT_OF_TURNS, REDRAW, Rollout, Turn
from mapro_core.execution.routes import Routing
from mapro_core.execution.scoring import check_graded_agents, costed, scored, unscored
from mapro_core.execution.tools.toolbox import Toolbox
from mapro_core.execution.turns import MOST_TOOL_TURNS, agent_request, take_turn
from mapro_core.models.calls import Client, Request, UnansweredError
from mapro_core.pipeline.checks import listed
from mapro_core.pipeline.conversations import sent_to
from mapro_core.pipeline.graph import END, Pipeline, Route
from mapro_core.pipeline.tools import tool_node


@dataclass(frozen=True)
class _Played:
    """A turn, its place in the schedule, and the conditions that its reply met."""

    place: int
    turn: Turn
    held: tuple[Route, ...] = ()

    @property
    def is_dead_end(self) -> bool:
        return self.turn.stop in (NO_ROUTE, OUT_OF_TURNS)


Outcome = _Played | UnansweredError | None
"""Of a place in the schedule. One that is left out holds the agent's turn before it, or None if there was none."""

Work = Callable[[], Outcome]


def agent_calls(pipeline: Pipeline) -> int:
    """The model calls of a rollout, until some are measured: those of a long path, where a tool adds one."""
    routing = Routing(pipeline)
    senders = {name: routes for name in pipeline.names if (routes := pipeline.routes_from(name))}

    def calls_on_path(choice: int) -> int:
        held = {
            name: [routes[choice % len(routes)], *(route for route in routes if route.edge in pipeline.loop_edges)]
            for name, routes in senders.items()
        }
        ran: set[int] = set()
        for place, slot in enumerate(pipeline.schedule):
            news = {
                parent: routing.reaches((parent, slot.agent), held.get(parent, ())) if source in ran else None
                for parent, source in slot.reads
            }
            if not news or routing.starts(slot.agent, news):
                ran.add(place)
        agents = (pipeline.agent(pipeline.schedule[place].agent) for place in ran)
        return sum(2 if agent.tools else 1 for agent in agents if agent.prompt)

    return max(map(calls_on_path, range(max(map(len, senders.values()), default=1))))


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
        self._needs = [
            {source for _, source in slot.reads} | ({self._previous[place]} if slot.loop_round else set())
            for place, slot in enumerate(self._schedule)
        ]
        self._probes = _first_turns_with_ancestors(pipeline, self._needs)
        self.rollout_calls = agent_calls(pipeline) + metric.calls

    def rollout(self, prompts: Mapping[str, str], row: Row, redrawn: Collection[str] = ()) -> Rollout:
        return costed(lambda: self._rollout(prompts, row, redrawn))

    def settings(self) -> list[Request]:
        """A request with each agent's settings and tools, and no text."""
        agents = (agent for agent in self._pipeline.agents if agent.prompt)
        return [replace(agent_request(agent, "", ""), tools=self.toolbox.specs(agent.tools, {})) for agent in agents]

    def probe(self, prompts: Mapping[str, str], row: Row, agent: str) -> Turn | None:
        played, _ = self._play(prompts, row, sorted(self._probes[agent]))
        return next((each.turn for each in played if each.turn.used(agent)), None)

    def _rollout(self, prompts: Mapping[str, str], row: Row, redrawn: Collection[str]) -> Rollout:
        played, error = self._play(prompts, row, range(len(self._schedule)), redrawn)
        turns = tuple(each.turn for each in played)
        if error:
            return unscored(row, turns, error)
        if stuck := next((each.turn for each in played if each.is_dead_end), None):
            return Rollout(row.id, turns, stuck.output, 0.0, self._why_stuck(stuck))
        final = next((each for each in reversed(played) if each.turn.agent == self._pipeline.output), played[-1])
        if final.turn.agent != self._pipeline.output and any(route.target != END for route in final.held):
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

    def _play(
        self, prompts: Mapping[str, str], row: Row, places: Sequence[int], redrawn: Collection[str] = ()
    ) -> tuple[list[_Played], UnansweredError | None]:
        """A failure stops only the turns that depend on it, so the outcome never depends on timing."""
        self.toolbox.check()
        outcomes: dict[int, Outcome] = {}

        def play(place: int, heard: Mapping[str, str]) -> Outcome:
            try:
                return self._routed(place, self._turn(place, prompts, row, heard, redrawn))
            except UnansweredError as error:
                return error

        def plan(place: int) -> Outcome | Work:
            for source in sorted(self._needs[place]):
                outcome = outcomes[source]
                if isinstance(outcome, UnansweredError) or (outcome and outcome.is_dead_end):
                    return outcome
            heard = self._heard(place, outcomes)
            return outcomes.get(self._previous[place]) if heard is None else partial(play, place, heard)

        _when_ready({place: set(self._needs[place]) for place in places}, plan, outcomes)
        played = [each for place in places if isinstance(each := outcomes[place], _Played) and each.place == place]
        errors = (each for place in places if isinstance(each := outcomes[place], UnansweredError))
        return played, next(errors, None)

    def _heard(self, place: int, outcomes: Mapping[int, Outcome]) -> dict[str, str] | None:
        """The replies that have reached the agent, or None if it is not on the path."""
        slot, previous = self._schedule[place], self._previous[place]
        heard: dict[str, str] = {}
        news: dict[str, bool | None] = {}  # In a loop, only what was said since the round before can start an agent.
        for parent, source in slot.reads:
            latest, reached = outcomes[source], None
            if isinstance(latest, _Played):
                reached = self._routing.reaches((parent, slot.agent), latest.held)
                if reached:
                    heard[parent] = latest.turn.output
                if latest.place < previous:
                    reached = None
            if source >= previous:
                news[parent] = reached
        return heard if not slot.reads or self._routing.starts(slot.agent, news) else None

    def _turn(
        self, place: int, prompts: Mapping[str, str], row: Row, heard: Mapping[str, str], redrawn: Collection[str]
    ) -> Turn:
        slot = self._schedule[place]
        agent, prompt = self._pipeline.agent(slot.agent), prompts[slot.agent]
        sent = sent_to(self._pipeline, agent.name, prompt, row, heard)
        if not prompt:
            return Turn(agent.name, sent.user, sent.user, heard=tuple(heard))
        is_redrawn = any(node in redrawn for node in (agent.name, *map(tool_node, agent.tools)))
        draw = slot.loop_round + (REDRAW if is_redrawn else 0)
        request = agent_request(agent, sent.system, sent.user, draw, sent.earlier)
        turn = take_turn(self._client, replace(request, tools=self.toolbox.specs(agent.tools, prompts)), self.toolbox)
        return replace(turn, output=with_printed(turn.output) if agent.runs_code else turn.output, heard=tuple(heard))

    def _routed(self, place: int, turn: Turn) -> _Played:
        routes = self._pipeline.routes_from(turn.agent)
        if not routes or turn.stop == OUT_OF_TURNS:
            return _Played(place, turn)
        if held := self._routing.held(turn.agent, turn.output):
            return _Played(place, replace(turn, chose=", ".join(dict.fromkeys(route.text for route in held))), held)
        if all(route.edge in self._pipeline.loop_edges for route in routes):
            return _Played(place, turn)  # Its conditions only send work back, so with none met the loop has ended.
        return _Played(place, replace(turn, stop=NO_ROUTE))


def _when_ready(needs: dict[int, set[int]], plan: Callable[[int], Outcome | Work], done: dict[int, Outcome]) -> None:
    """Do each place once those it needs are done. A turn with nothing to run beside it stays on this thread."""
    readers: dict[int, list[int]] = {place: [] for place in needs}
    for place, sources in needs.items():
        for source in sources:
            readers[source].append(place)
    ready = [place for place, sources in needs.items() if not sources]

    def finish(source: int, outcome: Outcome) -> None:
        done[source] = outcome
        for place in readers[source]:
            needs[place].remove(source)
            if not needs[place]:
                ready.append(place)

    running: dict[Future[Outcome], int] = {}
    with ThreadPoolExecutor(max_workers=32) as threads:
        while ready or running:
            jobs: dict[int, Work] = {}
            while ready:
                if callable(planned := plan(place := ready.pop(0))):
                    jobs[place] = planned
                else:
                    finish(place, planned)
            if len(jobs) == 1 and not running:
                place, work = jobs.popitem()
                finish(place, work())
            else:
                running.update((threads.submit(copy_context().run, work), place) for place, work in jobs.items())
                for turn in wait(running, None, FIRST_COMPLETED).done:
                    finish(running.pop(turn), turn.result())


def _previous_turns(pipeline: Pipeline) -> list[int]:
    """For each place in the schedule, that of the same agent in the round before, or -1."""
    latest: dict[str, int] = {}
    previous = []
    for place, slot in enumerate(pipeline.schedule):
        previous.append(latest.get(slot.agent, -1))
        latest[slot.agent] = place
    return previous


def _first_turns_with_ancestors(pipeline: Pipeline, needs: Sequence[set[int]]) -> dict[str, set[int]]:
    """By agent, and by the node of each tool."""
    found: dict[str, set[int]] = {}
    lineage: list[frozenset[int]] = []
    for place, slot in enumerate(pipeline.schedule):
        lineage.append(frozenset([place]).union(*(lineage[source] for source in needs[place])))
        if not slot.loop_round:
            for node in (slot.agent, *map(tool_node, pipeline.agent(slot.agent).tools)):
                found.setdefault(node, set()).update(lineage[place])
    return found
