"""Which hand-offs a reply takes, and which agents they start."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping

import networkx as nx

from mapro_core.data.identity import folded
from mapro_core.execution.metrics.answer import json_in
from mapro_core.execution.metrics.fields import MISSING, value_at
from mapro_core.execution.metrics.label import Label
from mapro_core.execution.metrics.verdict import value_text
from mapro_core.execution.rollout import OUT_OF_TURNS, Rollout
from mapro_core.pipeline.graph import END, Edge, Pipeline, Route


class Routing:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._conditional = {route.edge for route in pipeline.routes}
        senders = dict.fromkeys(route.source for route in pipeline.routes)
        self._labels = {name: Label(r.value for r in pipeline.routes_from(name) if not r.otherwise) for name in senders}
        forward = pipeline.graph.copy()
        forward.remove_edges_from(pipeline.loop_edges)
        self._below = {name: nx.descendants(forward, name) for name in senders}
        branches = {target for _, target in self._conditional.intersection(forward.edges)}
        self._on_a_branch = branches.union(*(nx.descendants(forward, name) for name in branches))

    def held(self, sender: str, reply: str) -> tuple[Route, ...]:
        """The sender's conditions that the reply meets, or else its `otherwise`."""
        routes = self._pipeline.routes_from(sender)
        conditions = [route for route in routes if not route.otherwise]
        if any(route.field for route in conditions):
            fields = json_in(reply)
            met = tuple(route for route in conditions if _field_is(fields, route))
        else:
            labels = self._labels[sender]
            named = labels.read(reply)
            met = tuple(route for route in conditions if named == [labels.spelling(route.value)])
        return met or tuple(route for route in routes if route.otherwise)

    def taken(self, rollout: Rollout) -> set[Edge]:
        """The hand-offs that the rollout took, and its ways to `END`."""
        ending = (turn for turn in rollout.turns if (turn.agent, END) in self._conditional)
        held = (route for turn in ending if turn.stop != OUT_OF_TURNS for route in self.held(turn.agent, turn.output))
        ways_out = {route.edge for route in held if route.target == END}
        return ways_out.union(rollout.handoffs or _followed(self._pipeline, rollout))

    def reaches(self, edge: Edge, held: Iterable[Route]) -> bool:
        """Whether a reply that met these conditions is handed over."""
        return edge not in self._conditional or any(route.edge == edge for route in held)

    def starts(self, agent: str, news: Mapping[str, bool | None]) -> bool:
        """`news` says of each parent whether its hand-off reached the agent, or is None if it did not run.

        Where a condition leads to the agent, a plain hand-off starts it only if it came another way round from the
        router. Otherwise an agent that feeds every branch would start them all, and the conditions would mean nothing.
        """
        routers = [parent for parent in news if (parent, agent) in self._conditional]
        arrived = [parent for parent, reached in news.items() if reached]
        if not routers or any(news[router] for router in routers):
            return bool(arrived)
        declined = [router for router in routers if news[router] is not None]
        return any(
            parent in self._on_a_branch and all(parent in self._below[router] for router in declined)
            for parent in arrived
        )


def branch_shares(pipeline: Pipeline, rollouts: Collection[Rollout]) -> dict[Edge, float]:
    """For each hand-off or way out with a condition, the share of these rollouts that took it."""
    if not (pipeline.routes and rollouts):
        return {}
    routing = Routing(pipeline)
    taken = Counter(edge for rollout in rollouts for edge in routing.taken(rollout))
    return {edge: taken[edge] / len(rollouts) for edge in pipeline.arrows if pipeline.routes_on(edge)}


def _followed(pipeline: Pipeline, rollout: Rollout) -> Iterator[Edge]:
    """Own code does not say who heard whom, so a turn is taken to follow the parent that spoke last."""
    spoken: list[str] = []
    for turn in rollout.turns:
        parents = pipeline.parents(turn.agent)
        if parent := next((name for name in reversed(spoken) if name in parents), None):
            yield parent, turn.agent
        spoken.append(turn.agent)


def _field_is(fields: object, route: Route) -> bool:
    """A dot leads into a nested object, unless the name is a key as it stands."""
    name = route.field or ""
    is_key = isinstance(fields, dict) and name in fields
    value = value_at(fields, (name,) if is_key else tuple(name.split(".")))
    if value is MISSING:
        return False
    return folded("null" if value is None else value_text(value)) == folded(route.value)
