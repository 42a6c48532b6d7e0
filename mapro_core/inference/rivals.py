"""What message passing is compared with: trying every set, and letting each agent choose alone."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from mapro_core.inference.passes import Array, Tables, ties
from mapro_core.inference.plan import Name, Plan
from mapro_core.inference.solve import solve_tables

BRUTE_FORCE_LIMIT = 100_000


def greedy(plan: Plan[Name], tables: Tables, prefer: Sequence[int] = ()) -> tuple[int, ...]:
    """Each agent's best candidate by its own rewards. Where several tie, it gets the best of them by the hand-offs."""
    agents = len(plan.sizes)
    tops = [ties(table, table.max()) for table in tables[:agents]]
    first = tuple(int(top.argmax()) for top in tops)
    if all(top.sum() == 1 for top in tops):
        return first
    allowed = [np.where(top, table, -np.inf) for top, table in zip(tops, tables, strict=False)]
    found = solve_tables(plan, [*allowed, *tables[agents : agents + len(plan.pairs)]], dict(enumerate(prefer or first)))
    chosen = tuple(found.assignment.values())
    return chosen if all(top[index] for top, index in zip(tops, chosen, strict=True)) else first


def brute_force(plan: Plan[Name], tables: Tables) -> Array | None:
    """The log score of every set, in the order of `nth_set`. None if there are too many. It uses no message."""
    count = math.prod(plan.sizes)
    if count > BRUTE_FORCE_LIMIT:
        return None
    choices = list(_digits(plan, np.arange(count)))
    scores = np.zeros(count)
    for table, choice in zip(tables, choices, strict=False):
        scores += table[choice, 0]
    for slot, (a, b) in enumerate(plan.pairs, len(choices)):
        scores += tables[slot][choices[a], choices[b], 0]
    return scores


def nth_set(plan: Plan[Name], number: int) -> tuple[int, ...]:
    return tuple(map(int, _digits(plan, np.array(number))))


def _digits(plan: Plan[Name], numbers: np.typing.NDArray[np.intp]) -> Iterable[np.typing.NDArray[np.intp]]:
    # Not np.unravel_index, which takes 64 axes at most.
    stride = 1
    for size in plan.sizes:
        yield numbers // stride % size if size > 1 else np.array(0)
        stride *= size
