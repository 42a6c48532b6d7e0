"""The tables of a trace as the viewer shows them: rewards as text, with a window on the rows of a large one."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from mapro_core.inference import passes
from mapro_core.inference.passes import Array
from mapro_core.inference.plan import Clique, Term
from mapro_core.inference.trace import Trace

ROW_LIMIT = 27
_LEAST_LOG = math.log(sys.float_info.min)


@dataclass(frozen=True)
class Grid:
    """A column per candidate of `agent`, and a row for each choice of `others` that `rows` lists.

    Rewards have the `slot` that an edit names; with `flip` the rows are the table's first axis. A message has its
    `sender`.
    """

    kind: Literal["own", "handoff", "message", "product"]
    agent: int
    others: tuple[int, ...]
    rows: list[tuple[int, ...]]
    cells: list[list[str]]
    slot: int | None = None
    flip: bool = False
    sender: int | None = None


@dataclass(frozen=True)
class Calculation:
    """One agent's turn: `terms` multiply to `product`, whose row maxima are `message`, at the columns `pointers`.

    `row` is the one that the downward pass reads, and `total` counts the rows outside the window too.
    """

    terms: list[Grid]
    product: Grid
    message: list[str]
    pointers: list[int]
    row: int
    total: int


def reward(log: float) -> str:
    """A reward to three digits, from its log. The product over many agents can be too small for a float."""
    if _LEAST_LOG < log < -_LEAST_LOG or log == -math.inf:
        without_noise = float(f"{math.exp(log):.12g}")  # The way through logarithms leaves errors in the last digits.
        return f"{without_noise * (1 + 1e-13):.3g}"  # The nudge makes halves round up, as they do by hand.
    exponent = math.floor(log / math.log(10))
    return f"{math.exp(log - exponent * math.log(10)):.3g}e{exponent}"


def reward_grids(trace: Trace[str]) -> list[Grid]:
    """Every agent's and every hand-off's table, the latter with a row per upstream candidate."""
    sizes = trace.plan.sizes
    own = [Grid("own", i, (), [()], _texts(trace.tables[i].T), i) for i in range(len(sizes))]
    return own + [
        Grid("handoff", b, (a,), [(i,) for i in range(sizes[a])], _texts(trace.tables[slot][..., 0]), slot, flip=True)
        for slot, (a, b) in enumerate(trace.plan.pairs, len(sizes))
    ]


def calculation(trace: Trace[str], clique: Clique) -> Calculation:
    table = trace.table(clique)
    shape = [trace.plan.sizes[other] for other in clique.separator]
    row = int(np.ravel_multi_index([trace.chosen[other] for other in clique.separator], shape)) if shape else 0
    first = max(0, min(row - ROW_LIMIT // 2, len(table) - ROW_LIMIT))
    window = range(first, min(first + ROW_LIMIT, len(table)))
    rows = [tuple(map(int, np.unravel_index(number, shape))) for number in window]
    return Calculation(
        terms=[_term(trace, clique, term, rows) for term in clique.terms],
        product=Grid("product", clique.agent, clique.separator, rows, _texts(table[window])),
        message=[reward(log) for log in trace.message(clique)[window].tolist()],
        pointers=[trace.pointer(clique, line) for line in table[window]],
        row=row - first,
        total=len(table),
    )


def _term(trace: Trace[str], clique: Clique, term: Term, rows: Sequence[tuple[int, ...]]) -> Grid:
    """The rows of one term that the window's rows draw on."""
    axes = [clique.separator.index(other) for other in term.others]
    needed = sorted({tuple(row[axis] for axis in axes) for row in rows})
    table = passes.aligned(term, trace.tables).reshape(-1, *[trace.plan.sizes[other] for other in term.others])
    cells = _texts(np.array([np.moveaxis(table, 0, -1)[row] for row in needed]))
    if sender := trace.sender(term.slot):
        return Grid("message", clique.agent, term.others, needed, cells, sender=sender.agent)
    own = term.slot == clique.agent
    return Grid("own" if own else "handoff", clique.agent, term.others, needed, cells, term.slot, term.flip)


def _texts(logs: Array) -> list[list[str]]:
    return [[reward(log) for log in row] for row in logs.tolist()]
