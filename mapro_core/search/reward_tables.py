"""A round's reward tables as they are stored, and as the arrays that max-product solves."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from mapro_core.pipeline.graph import Edge, Pipeline
from mapro_core.search.records import Scores, Tables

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


def _complete(scores: Scores | tuple[Scores, ...]) -> Array:
    table = np.array(scores, dtype=float)
    if (missing := np.isnan(table)).any():
        table[missing] = 1.0 if missing.all() else table[~missing].mean()
    return table
