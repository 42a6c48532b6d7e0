"""Select: max-product over the round's rewards gives the incumbent."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from mapro_core.search.context import Search
from mapro_core.search.history import Round
from mapro_core.search.records import PromptSet, Scores, Selection, Step, Tables
from mapro_core.search.selection import as_arrays, as_tables, choose

LEAST_REWARD = 0.01  # keeps a pool that the judge gave only zeros from erasing every other preference


def select_by_judge(search: Search) -> Step:
    """The paper's selection: judged rewards alone."""
    judged = judged_tables(search)
    nodes, edges = as_arrays(search.task.pipeline, judged)
    floored = as_tables(
        {name: table.clip(LEAST_REWARD) for name, table in nodes.items()},
        {edge: table.clip(LEAST_REWARD) for edge, table in edges.items()},
    )
    return adopt(search, Selection(search.pools, judged, floored, search.history.incumbent))


def adopt(search: Search, selection: Selection, forecast: Callable[[PromptSet], dict[str, Any]] | None = None) -> Step:
    """Make the best set the incumbent, unless it holds mutations that a person wants to see first."""
    chosen = choose(search.history, search.steering, selection)
    selection = replace(selection, chosen=chosen, **(forecast(chosen) if forecast else {}))
    selection = replace(selection, judged_score=_joint_score(search, selection))
    asks = search.steering.undecided(search.history, chosen)
    return search.step(selection=selection, incumbent=None if asks else chosen, asks=asks)


def judged_tables(search: Search) -> Tables:
    """The judge's latest scores, laid out by the present pools."""
    history, pools = search.history, search.pools
    turn = history.last_judged or Round(0)
    replaces = {history.written.get(d.id): i for i, d in search.steering.verdicts.items() if d.kind == "edit"}

    def pick(pool: tuple[int, ...], judged: tuple[int, ...], scores: Scores) -> Scores:
        known = dict(zip(judged, scores, strict=False))
        return tuple(known.get(i, known.get(replaces.get(i, i))) for i in pool)

    def node(name: str) -> Scores:
        found = turn.judgements.get(name)
        return pick(pools[name], found.pool, found.scores) if found else (None,) * len(pools[name])

    def handoff(source: str, target: str) -> tuple[Scores, ...]:
        found = turn.handoff_judgements.get((source, target))
        lines = dict(zip(found.source_pool, found.scores, strict=True)) if found else {}
        below = found.target_pool if found else ()
        return tuple(
            pick(pools[target], below, lines.get(i) or lines.get(replaces.get(i, i), ())) for i in pools[source]
        )

    return Tables({name: node(name) for name in pools}, tuple(handoff(*edge) for edge in history.pipeline.handoffs))


def _joint_score(search: Search, selection: Selection) -> float | None:
    """The product of the chosen set's judged rewards (3), over the cells that have one."""
    pipeline, judged = search.task.pipeline, selection.judged
    at = {name: selection.pools[name].index(i) for name, i in zip(pipeline.names, selection.chosen, strict=True)}
    cells = [judged.nodes[name][at[name]] for name in at]
    cells += [table[at[a]][at[b]] for (a, b), table in zip(pipeline.handoffs, judged.handoffs, strict=True)]
    scored = [cell for cell in cells if cell is not None]
    return math.prod(scored) if scored else None
