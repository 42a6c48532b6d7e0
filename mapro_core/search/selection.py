"""From a round's reward tables, and a person's pins, bans and overrides, to the best prompt set (6 to 8)."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from mapro_core.inference.solve import solve
from mapro_core.pipeline.graph import Edge, Pipeline
from mapro_core.search.history import History
from mapro_core.search.records import PromptSet, Scores, Selection, Tables
from mapro_core.search.steering import Steering

Array = NDArray[np.float64]
Arrays = tuple[dict[str, Array], dict[Edge, Array]]


def as_arrays(pipeline: Pipeline, tables: Tables) -> Arrays:
    """An unscored cell takes its table's mean, so that it is neither favoured nor punished."""
    edges = zip(pipeline.handoffs, tables.handoffs, strict=True)
    return {name: _complete(tables.nodes[name]) for name in pipeline.names}, {e: _complete(t) for e, t in edges}


def as_tables(nodes: Mapping[str, Array], edges: Mapping[Edge, Array]) -> Tables:
    return Tables(
        {name: tuple(table.tolist()) for name, table in nodes.items()},
        tuple(tuple(map(tuple, table.tolist())) for table in edges.values()),
    )


def steered_tables(history: History, steering: Steering, selection: Selection) -> Arrays:
    """The combined rewards with overrides written in, and a zero for whatever may not be chosen."""
    nodes, edges = as_arrays(history.pipeline, selection.combined)
    place = {i: (name, at) for name, pool in selection.pools.items() for at, i in enumerate(pool)}
    for decision in steering.decisions:
        if decision.kind != "override" or decision.candidate not in place:
            continue
        name, at = place[decision.candidate]
        if decision.other is None:
            nodes[name][at] = decision.value
        elif decision.other in place and (edge := (name, place[decision.other][0])) in edges:
            edges[edge][at, place[decision.other][1]] = decision.value
    pins = steering.pins(history)
    for name, pool in selection.pools.items():
        pinned = pins.get(name) in pool
        allowed = np.array([i == pins[name] if pinned else steering.allows(history, i) for i in pool])
        if allowed.any():
            kept = nodes[name] * allowed
            nodes[name] = kept if kept.any() else allowed.astype(float)
    return nodes, edges


def choose(history: History, steering: Steering, selection: Selection) -> PromptSet:
    """Max-product over the steered tables. Ties go to `selection.chosen`."""
    names, pools = history.pipeline.names, selection.pools
    prefer = {name: pools[name].index(i) for name, i in zip(names, selection.chosen, strict=True) if i in pools[name]}
    best = solve(*steered_tables(history, steering, selection), prefer=prefer).assignment
    return tuple(pools[name][best[name]] for name in names)


def _complete(scores: Scores | tuple[Scores, ...]) -> Array:
    table = np.array(scores, dtype=float)
    if (missing := np.isnan(table)).any():
        table[missing] = 1.0 if missing.all() else table[~missing].mean()
    return table
