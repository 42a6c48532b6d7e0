"""The two passes of max-product, in log space, over a whole batch of tables at once."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mapro_core.inference.plan import Clique, Name, Plan, Term

Array = NDArray[np.float64]
Tables = list[Array]
"""Log tables by slot: the agents', the edges', then a message per clique. The last axis of each is the batch."""

TIE = 1e-12
"""Two log scores tie when they differ by less than this share of their size: sums in another order round apart."""


def ties(score: Any, best: Any) -> Any:
    return score >= best - TIE * (1 + abs(best))


def log_score(plan: Plan[Name], tables: Tables, chosen: Sequence[int]) -> float:
    """The log of one set's product, in a batch of one."""
    score: float = sum((tables[agent].item(index) for agent, index in enumerate(chosen)), 0.0)
    for slot, (a, b) in enumerate(plan.pairs, len(chosen)):
        score += tables[slot].item(chosen[a], chosen[b], 0)
    return score


def aligned(term: Term, tables: Tables) -> Array:
    """A term's table, shaped to broadcast over its clique."""
    table = tables[term.slot]
    return (table.swapaxes(0, 1) if term.flip else table).reshape(term.shape)


def joint(clique: Clique, tables: Tables) -> Array:
    """The bracket of (6), with the axes (agent, *separator, batch)."""
    total = aligned(clique.terms[0], tables)
    for term in clique.terms[1:]:
        total = np.add(total, aligned(term, tables), order="C")
    return total


def upward(cliques: Sequence[Clique], tables: Tables) -> None:
    """Append each clique's message (6) to the tables. A root's message is the score of its part of the graph."""
    for clique in cliques:
        tables.append(np.maximum.reduce(joint(clique, tables)))


def downward(cliques: Sequence[Clique], tables: Tables, batch: Any, prefer: Mapping[int, int]) -> list[Any]:
    """Each agent's best candidate, roots first (7, 8). `batch` is one position on the batch axis, or an array of them.

    Only the line of a clique's table that its separator's choices pick out is summed again, so no table is kept.
    """
    chosen: list[Any] = [0] * len(cliques)
    for agent, _, terms in reversed(cliques):
        line = tables[agent][:, batch]
        for slot, flip, others, shape in terms[1:]:
            table = tables[slot].swapaxes(0, 1) if flip else tables[slot]
            if not others:
                table = table.reshape(shape[0], -1)
            line = line + table[:, *[chosen[other] for other in others], batch]
        chosen[agent] = pointer(line, prefer.get(agent))
    return chosen


def pointer(line: Array, preferred: int | None) -> Any:
    """The back-pointer of one line of a clique's table: where its maximum stands."""
    best = line.argmax(0)
    return preferred if preferred is not None and ties(line[preferred], line[best]) else best
