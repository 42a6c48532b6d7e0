"""From effects on terms to tables that max-product can solve."""

from dataclasses import dataclass

import numpy as np

from mapro_core.inference.plan import compile_plan
from mapro_core.inference.solve import solve_batch
from mapro_core.pipeline.graph import Edge
from mapro_core.search.belief.design import Design
from mapro_core.search.records import Pools, PromptSet, Tables
from mapro_core.search.selection import Array, as_tables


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


def effect_tables(design: Design, pools: Pools, values: Array, extra: dict[Edge, Array]) -> Effects:
    """`values` has a row per draw and a column per term; `extra` is added to the hand-offs."""
    terms = design.terms
    nodes = {name: values[:, [terms[i] for i in pool]] for name, pool in pools.items()}
    edges: dict[Edge, Array] = {}
    for a, b in design.task.pipeline.handoffs:
        if not design.edges:
            edges[a, b] = np.zeros((len(values), len(pools[a]), len(pools[b])))
            continue
        table = values[:, np.array([[terms[x, y] for y in pools[b]] for x in pools[a]])]
        nodes[a] += table.mean(axis=2)
        nodes[b] += table.mean(axis=1)
        edges[a, b] = interplay(table + extra.get((a, b), 0.0))
    return Effects(pools, {name: table - table.mean(axis=1, keepdims=True) for name, table in nodes.items()}, edges)


def interplay(table: Array) -> Array:
    """What is left of a hand-off table without its row and column means."""
    rest = table - table.mean(axis=-1, keepdims=True)
    return np.asarray(rest - rest.mean(axis=-2, keepdims=True))
