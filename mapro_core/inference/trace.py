"""Every table, message and back-pointer behind an answer, read from the passes that gave it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, NamedTuple

from mapro_core.inference import passes
from mapro_core.inference.passes import Array, Tables
from mapro_core.inference.plan import Clique, Name, Plan
from mapro_core.inference.solve import Solution, solve_tables
from mapro_core.inference.tables import Edges, Nodes, preferences, prepare


class JunctionTree(NamedTuple):
    """The maximal cliques, the one in which each agent is maximized out, and the links toward the root.

    `links` maps an agent whose message leaves its clique to the clique that receives it.
    """

    members: list[tuple[int, ...]]
    home: dict[int, int]
    links: dict[int, int]


@dataclass(frozen=True)
class Trace(Generic[Name]):
    """Agents go by their number in `plan.names`, and all values are logs.

    A clique's table has a column per candidate of its agent and a row per choice of its separator, whose last
    agent varies fastest. A root's has one row: its belief.
    """

    plan: Plan[Name]
    cliques: tuple[Clique, ...]
    tables: Tables
    prefer: Mapping[int, int]
    solution: Solution[Name]

    @cached_property
    def chosen(self) -> tuple[int, ...]:
        return tuple(self.solution.assignment.values())

    def table(self, clique: Clique) -> Array:
        return passes.joint(clique, self.tables).reshape(self.plan.sizes[clique.agent], -1).T

    def message(self, clique: Clique) -> Array:
        return self.tables[self._slots[clique.agent]].ravel()

    def pointer(self, clique: Clique, row: Array) -> int:
        return int(passes.pointer(row, self.prefer.get(clique.agent)))

    def sender(self, slot: int) -> Clique | None:
        """The clique whose message a slot holds, or None if it holds rewards."""
        turn = slot - len(self.plan.sizes) - len(self.plan.pairs)
        return self.cliques[turn] if turn >= 0 else None

    @cached_property
    def fill_in(self) -> tuple[tuple[int, int], ...]:
        """The pairs that share a clique and no hand-off."""
        joined = {frozenset(pair) for pair in self.plan.pairs}
        pairs = ((clique.agent, other) for clique in self.cliques for other in clique.separator)
        return tuple(pair for pair in pairs if frozenset(pair) not in joined)

    @cached_property
    def junction_tree(self) -> JunctionTree:
        tree = JunctionTree([], {}, {})
        by_scope: dict[tuple[int, ...], int] = {}
        for agent, separator, _ in self.cliques:
            # A clique that is the whole separator of an earlier one lies inside that one.
            tree.home[agent] = by_scope.get((agent, *separator), len(tree.members))
            if tree.home[agent] == len(tree.members):
                tree.members.append(tuple(sorted((agent, *separator))))
            by_scope[separator] = tree.home[agent]
        for agent, separator, _ in self.cliques:
            if separator and tree.home[agent] != tree.home[separator[0]]:
                tree.links[agent] = tree.home[separator[0]]
        return tree

    @cached_property
    def _slots(self) -> dict[int, int]:
        return {clique.agent: slot for slot, clique in enumerate(self.cliques, len(self.tables) - len(self.cliques))}


def trace(nodes: Nodes[Name], edges: Edges[Name], *, prefer: Mapping[Name, int] | None = None) -> Trace[Name] | None:
    """Solve as `solve` does and keep the working. None past the clique limit, where no messages are passed."""
    plan, tables = prepare(nodes, edges)
    if plan.cliques is None:
        return None
    preferred = preferences(plan, prefer)
    return Trace(plan, plan.cliques, tables, preferred, solve_tables(plan, tables, preferred))
