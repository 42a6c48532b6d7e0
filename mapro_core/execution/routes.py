"""Which hand-offs a reply takes, and which agents they start."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property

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
        self._labels = {
            sender: Label(route.value for route in pipeline.routes_from(sender) if not route.otherwise)
            for sender in {route.source for route in pipeline.routes}
        }

    def conditions_met(self, sender: str, reply: str) -> tuple[Route, ...]:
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
        edges = set(rollout.handoffs or _followed(self._pipeline, rollout))
        for turn in rollout.turns:
            if (turn.agent, END) in self._conditional and turn.stop != OUT_OF_TURNS:
                met = self.conditions_met(turn.agent, turn.output)
                edges.update(route.edge for route in met if route.target == END)
        return edges

    def reaches(self, edge: Edge, met: Iterable[Route]) -> bool:
        """Whether a reply that met these conditions is handed over."""
        return edge not in self._conditional or any(route.edge == edge for route in met)

    def starts(self, agent: str, reached: Mapping[str, bool | None]) -> bool:
        """`reached` says of each parent whether its hand-off reached the agent, or is None if it did not run.

        Where a condition leads to the agent, a plain hand-off starts it only if it came another way round from the
        router. Otherwise an agent that feeds every branch would start them all, and the conditions would mean nothing.
        """
        routers = [parent for parent in reached if (parent, agent) in self._conditional]
        arrived = [parent for parent in reached if reached[parent]]
        if not routers or any(reached[router] for router in routers):
            return bool(arrived)
        declined = [router for router in routers if reached[router] is not None]
        return any(
            parent in self._on_a_branch and all(parent in self._downstream[router] for router in declined)
            for parent in arrived
        )

    @cached_property
    def _downstream(self) -> dict[str, set[str]]:
        """The agents that each agent leads to, without going back round a loop."""
        below: dict[str, set[str]] = {}
        for name in reversed(self._pipeline.order):
            children = [child for child in self._pipeline.children(name) if child in below]
            below[name] = set(children).union(*(below[child] for child in children))
        return below

    @cached_property
    def _on_a_branch(self) -> set[str]:
        """The agents to which a condition leads forward, and all those downstream of them."""
        first = {target for source, target in self._conditional if target in self._downstream[source]}
        return first.union(*(self._downstream[name] for name in first))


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
