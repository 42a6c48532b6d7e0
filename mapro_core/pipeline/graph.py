"""A pipeline: agents and the hand-offs between them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    import networkx as nx

Edge = tuple[str, str]
Effort = Literal["none", "low", "medium", "high"]

END = "__end__"
OTHERWISE = "otherwise"
TOOL_PREFIX = "tool:"

MAX_AGENTS = 200
MAX_CANDIDATES = 20
MAX_LOOP_ROUNDS = 10
MAX_TOOLS = 128


@dataclass(frozen=True)
class Agent:
    """One node. With an empty prompt it passes its input on and costs no call.

    With `runs_code`, the Python in its reply is run in the sandbox and what that prints is handed on.
    `label` is the caption that an imported diagram gave it; it is shown and never sent.
    `prompt_file` is where `prompt` was read from, and where an export writes it.
    With `system`, that fixed text is the system message, and the prompt goes where `input` says {own_prompt}.
    """

    name: str
    prompt: str
    input: str | None = None
    candidates: tuple[str, ...] = ()
    max_tokens: int | None = None
    locked: bool = False
    temperature: float | None = None
    schema: Mapping[str, Any] | None = None
    runs_code: bool = False
    label: str = ""
    tools: tuple[str, ...] = ()
    effort: Effort | None = None
    prompt_file: str | None = None
    system: str | None = None


@dataclass(frozen=True)
class Tool:
    """What a model is told of a tool. The function behind it comes from the user, never from the file."""

    name: str
    description: str = ""
    parameters: Mapping[str, Any] | None = None
    locked: bool = False


@dataclass(frozen=True)
class Route:
    """A condition on the hand-off from `source` to `target`, or on ending the work, where `target` is `END`.

    It holds if the sender's reply names `value`, or with a `field`, if that field of its JSON reply is `value`.
    """

    source: str
    target: str
    value: str
    field: str | None = None

    @property
    def edge(self) -> Edge:
        return self.source, self.target

    @property
    def otherwise(self) -> bool:
        """Whether it holds just when none of the sender's other conditions does."""
        return self.field is None and self.value == OTHERWISE

    @property
    def text(self) -> str:
        return self.value if self.field is None else f"{self.field} = {self.value}"


@dataclass(frozen=True)
class Slot:
    """One turn of an agent in a rollout.

    `reads` pairs each parent that has spoken with the index in the schedule of the turn that is read. In a loop's
    first round, a parent on the far side of the loop has not spoken and is left out.
    """

    agent: str
    loop_round: int
    reads: tuple[tuple[str, int], ...]


@dataclass(frozen=True)
class Pipeline:
    """`edges` includes those that close a loop; a loop is unrolled `loop_rounds` times.

    `goal` is what the user wants of the pipeline. The advisers read it, and the agents never do.
    A hand-off with no route is always taken, and one with several is taken if any holds. With routes, `output` may be
    empty: the last agent that ran is then scored. `constants` fill placeholders that are the same for every row.
    """

    name: str
    agents: tuple[Agent, ...]
    edges: tuple[Edge, ...]
    output: str
    loop_rounds: int = 2
    goal: str = ""
    routes: tuple[Route, ...] = ()
    tools: tuple[Tool, ...] = ()
    constants: Mapping[str, str] = field(default_factory=dict, hash=False)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(agent.name for agent in self.agents)

    @cached_property
    def prompts(self) -> dict[str, str]:
        return {agent.name: agent.prompt for agent in self.agents}

    @cached_property
    def handoffs(self) -> tuple[Edge, ...]:
        """The edges between two different agents."""
        return tuple((source, target) for source, target in self.edges if source != target)

    @cached_property
    def arrows(self) -> tuple[Edge, ...]:
        """What a picture shows: the edges, and each way to `END`."""
        return tuple(dict.fromkeys([*self.edges, *(route.edge for route in self.routes)]))

    @cached_property
    def order(self) -> tuple[str, ...]:
        """The agents, each after its parents, leaving aside the edges that close a loop."""
        return tuple(name for stage in self._stages for name in stage)

    @cached_property
    def loop_edges(self) -> tuple[Edge, ...]:
        """The edges that close a loop: they carry the output of the round before."""
        place = {name: index for index, name in enumerate(self.order)}
        return tuple((source, target) for source, target in self.edges if place[source] >= place[target])

    @cached_property
    def sinks(self) -> tuple[str, ...]:
        """Where work ends: each agent that hands off to nobody, and the last agent of each loop with no way out."""
        return tuple(
            stage[-1]
            for stage in self._stages
            if all(child in stage for name in stage for child in self.children(name))
        )

    @cached_property
    def outputs(self) -> tuple[str, ...]:
        """The agents whose reply is meant to be scored: the output, or else each at which work can end."""
        if self.output:
            return (self.output,)
        ending = {route.source for route in self.routes if route.target == END}
        for stage in self._stages:
            if stage[-1] in self.sinks and ending.isdisjoint(stage):
                ending.add(stage[-1])
        return tuple(name for name in self.order if name in ending)

    @cached_property
    def schedule(self) -> tuple[Slot, ...]:
        """Every turn that a rollout may take, each after those it reads. Routes leave some of them out."""
        looping = {source for source, _ in self.loop_edges}
        slots: list[Slot] = []
        latest: dict[str, int] = {}
        for stage in self._stages:
            for loop_round in range(self.loop_rounds if looping.intersection(stage) else 1):
                for name in stage:
                    reads = tuple((parent, latest[parent]) for parent in self.parents(name) if parent in latest)
                    latest[name] = len(slots)
                    slots.append(Slot(name, loop_round, reads))
        return tuple(slots)

    @cached_property
    def places_for_routes(self) -> frozenset[Edge]:
        """Each hand-off, and the way from any agent to `END`."""
        return frozenset({*self.edges, *((name, END) for name in self.names)})

    def agent(self, name: str) -> Agent:
        return self.agents[self.names.index(name)]

    def tool(self, name: str) -> Tool:
        return next(tool for tool in self.tools if tool.name == name)

    def routes_from(self, name: str) -> tuple[Route, ...]:
        return self._routes_by_sender.get(name, ())

    def routes_on(self, edge: Edge) -> tuple[Route, ...]:
        return tuple(route for route in self.routes_from(edge[0]) if route.edge == edge)

    def parents(self, name: str) -> tuple[str, ...]:
        return tuple(self.graph.predecessors(name))

    def children(self, name: str) -> tuple[str, ...]:
        return tuple(self.graph.successors(name))

    def feeding(self, name: str) -> set[str]:
        """The agent and all whose work reaches it."""
        import networkx as nx

        return {name, *nx.ancestors(self.graph, name)}

    @cached_property
    def graph(self) -> "nx.DiGraph":
        import networkx as nx  # It is slow to import, and most commands never need it.

        graph = nx.DiGraph()
        graph.add_nodes_from(self.names)
        graph.add_edges_from(self.edges)
        return graph

    @cached_property
    def _routes_by_sender(self) -> dict[str, tuple[Route, ...]]:
        found: dict[str, list[Route]] = {}
        for route in self.routes:
            found.setdefault(route.source, []).append(route)
        return {name: tuple(routes) for name, routes in found.items()}

    @cached_property
    def _stages(self) -> tuple[tuple[str, ...], ...]:
        from mapro_core.pipeline.running_order import stages

        return stages(self.graph, {TOOL_PREFIX + tool.name for tool in self.tools})
