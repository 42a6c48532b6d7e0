"""A pipeline: agents and the hand-offs between them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import networkx as nx

Edge = tuple[str, str]


@dataclass(frozen=True)
class Agent:
    """One node. With an empty prompt it passes its input on and costs no call."""

    name: str
    prompt: str
    input: str | None = None
    candidates: tuple[str, ...] = ()
    max_tokens: int | None = None
    locked: bool = False
    temperature: float | None = None
    schema: Mapping[str, Any] | None = None
    runs_code: bool = False


@dataclass(frozen=True)
class Pipeline:
    """`edges` includes those that close a loop; a loop is unrolled `loop_rounds` times."""

    name: str
    agents: tuple[Agent, ...]
    edges: tuple[Edge, ...]
    output: str
    loop_rounds: int = 2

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
    def order(self) -> tuple[str, ...]:
        """The agents, each after its parents, leaving aside the edges that close a loop."""
        graph = nx.DiGraph(self.handoffs)
        graph.add_nodes_from(self.names)
        return tuple(nx.topological_sort(graph))

    def agent(self, name: str) -> Agent:
        return self.agents[self.names.index(name)]

    def parents(self, name: str) -> tuple[str, ...]:
        return tuple(source for source, target in self.edges if target == name)
