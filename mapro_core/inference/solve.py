"""The prompt set with the greatest product of rewards, found exactly."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Generic

import numpy as np
from numpy.typing import NDArray

from mapro_core.errors import InputError
from mapro_core.inference import passes, wide_graphs
from mapro_core.inference.passes import Array, Tables, log_score
from mapro_core.inference.plan import Name, Plan
from mapro_core.inference.tables import Edges, Nodes, preferences, prepare

BATCH_CELLS = 2**20
"""A batch is solved in slices of about this many cells, which bounds its memory."""


@dataclass(frozen=True)
class Solution(Generic[Name]):
    """A candidate's index per agent, and the natural log of the set's product: -inf if every set holds a zero."""

    assignment: dict[Name, int]
    log_score: float


def solve(nodes: Nodes[Name], edges: Edges[Name], *, prefer: Mapping[Name, int] | None = None) -> Solution[Name]:
    """Maximize the product of `nodes[agent][i]` over agents and `edges[a, b][i, j]` over hand-offs.

    A reward of 0 rules a choice out. If the set `prefer` is among the best it is returned; otherwise an agent keeps
    its preferred candidate wherever that costs nothing.
    """
    plan, tables = prepare(nodes, edges)
    return solve_tables(plan, tables, preferences(plan, prefer))


def solve_tables(plan: Plan[Name], tables: Tables, prefer: Mapping[int, int]) -> Solution[Name]:
    """Solve a batch of one. The messages are left at the end of `tables`, where a trace reads them."""
    if plan.cliques is None:
        chosen = wide_graphs.search(plan, tables, prefer)
    else:
        passes.upward(plan.cliques, tables)
        chosen = list(map(int, passes.downward(plan.cliques, tables, 0, prefer)))
    score = log_score(plan, tables, chosen)
    if score == -math.inf:  # Every set ties.
        chosen = [prefer.get(agent, index) for agent, index in enumerate(chosen)]
    return Solution(dict(zip(plan.names, chosen, strict=True)), score)


def solve_batch(
    plan: Plan[Name], log_nodes: Mapping[Name, Array], log_edges: Mapping[tuple[Name, Name], Array]
) -> NDArray[np.intp]:
    """The best set for each of many draws of log tables, as (batch, agents) in the order of `plan.names`.

    `log_nodes[name]` is (batch, K) and `log_edges[a, b]` is (batch, Ka, Kb). -inf rules a choice out.
    """
    tables = _batch_last(plan, log_nodes, log_edges)
    batch = tables[0].shape[-1] if tables else 0
    best = np.empty((batch, len(plan.names)), dtype=np.intp)
    if plan.cliques is None:
        for draw in range(batch):
            best[draw] = wide_graphs.search(plan, [table[..., draw, None] for table in tables], {})
        return best
    width = max(1, BATCH_CELLS // max(1, plan.cells))
    for start in range(0, batch, width):
        part = [np.ascontiguousarray(table[..., start : start + width]) for table in tables]
        passes.upward(plan.cliques, part)
        draws = np.arange(part[0].shape[-1])
        best[start : start + width] = np.transpose(passes.downward(plan.cliques, part, draws, {}))
    return best


def _batch_last(
    plan: Plan[Name], log_nodes: Mapping[Name, Array], log_edges: Mapping[tuple[Name, Name], Array]
) -> Tables:
    given = [log_nodes.get(name) for name in plan.names] + [log_edges.get(edge) for edge in plan.edges]
    shapes = [(size,) for size in plan.sizes] + [(plan.sizes[a], plan.sizes[b]) for a, b in plan.pairs]
    tables: Tables = []
    for owner, table, shape in zip((*plan.names, *plan.edges), given, shapes, strict=True):
        if table is None or table.shape[1:] != shape or (tables and len(table) != tables[0].shape[-1]):
            raise InputError(
                f"The log tables of {owner!r} are missing or misshapen. Give one of shape {shape} for each draw."
            )
        if not table.max(initial=0) < np.inf:
            raise InputError(f"A log table of {owner!r} holds NaN or +inf. Give numbers, or -inf to rule a choice out.")
        tables.append(table.transpose(*range(1, table.ndim), 0))
    return tables
