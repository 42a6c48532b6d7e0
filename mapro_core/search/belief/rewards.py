"""From effects on terms to tables that max-product can solve."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from mapro_core.inference.plan import compile_plan
from mapro_core.inference.solve import solve_batch
from mapro_core.pipeline.graph import Edge
from mapro_core.search.belief.terms import Terms
from mapro_core.search.records import Pools, PromptSet, Tables
from mapro_core.search.reward_tables import Array, as_tables


@dataclass(frozen=True)
class Effects:
    """A batch of effect tables. Each hand-off's row and column means have been moved into its two nodes."""

    pools: Pools
    nodes: dict[str, Array]
    edges: dict[Edge, Array]

    def best_sets(self) -> list[PromptSet]:
        plan = compile_plan({name: len(pool) for name, pool in self.pools.items()}, self.edges)
        best = solve_batch(plan, self.nodes, self.edges).tolist()
        return [tuple(pool[at] for pool, at in zip(self.pools.values(), line, strict=True)) for line in best]

    def rewards(self, temperature: float) -> Tables:
        """exp((effect - its table's maximum) / temperature), so that the best product is the best sum."""
        return as_tables(
            {name: np.exp((table[0] - table.max()) / temperature) for name, table in self.nodes.items()},
            {edge: np.exp((table[0] - table.max()) / temperature) for edge, table in self.edges.items()},
        )

    def spreads(self) -> Tables:
        return as_tables(
            {name: table.std(axis=0).round(4) for name, table in self.nodes.items()},
            {edge: table.std(axis=0).round(4) for edge, table in self.edges.items()},
        )

    @property
    def widest(self) -> float:
        return max(float(np.ptp(table)) for table in (*self.nodes.values(), *self.edges.values()))


class Layout:
    """Which terms stand in each cell of the pools' tables."""

    def __init__(self, terms: Terms, pools: Pools) -> None:
        self._pools, self._handoffs = pools, terms.task.pipeline.handoffs
        cells = [terms.of_candidate(i) for pool in pools.values() for i in pool]
        cells += [terms.of_handoff(x, y) for a, b in self._handoffs for x in pools[a] for y in pools[b]]
        self._cells = terms.matrix(cells)

    def effects(
        self,
        values: Array,
        of_nodes: Mapping[str, Array] | None = None,
        of_handoffs: Mapping[Edge, Array] | None = None,
    ) -> Effects:
        """`values` has a row per draw and a column per term. The other two are added to the tables."""
        pools = self._pools
        sizes = [*map(len, pools.values()), *(len(pools[a]) * len(pools[b]) for a, b in self._handoffs)]
        tables = np.split((self._cells @ values[:, : self._cells.shape[1]].T).T, np.cumsum(sizes)[:-1], axis=1)
        nodes = {name: table + (of_nodes or {}).get(name, 0.0) for name, table in zip(pools, tables, strict=False)}
        edges: dict[Edge, Array] = {}
        for (a, b), flat in zip(self._handoffs, tables[len(pools) :], strict=True):
            table = flat.reshape(len(values), len(pools[a]), len(pools[b]))
            nodes[a] += table.mean(axis=2)
            nodes[b] += table.mean(axis=1)
            edges[a, b] = interplay(table + (of_handoffs or {}).get((a, b), 0.0))
        return Effects(pools, {name: t - t.mean(axis=1, keepdims=True) for name, t in nodes.items()}, edges)


def interplay(table: Array) -> Array:
    """What is left of a hand-off table without its row and column means."""
    rest = table - table.mean(axis=-1, keepdims=True)
    return np.asarray(rest - rest.mean(axis=-2, keepdims=True))
