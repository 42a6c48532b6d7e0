"""Exact search with toulbar2, for graphs whose cliques are too large to tabulate."""

import threading
from bisect import bisect_left
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from mapro_core.errors import InputError
from mapro_core.inference.passes import Tables, log_score, ties
from mapro_core.inference.plan import CLIQUE_LIMIT, Name, Plan, arrange

SEARCH_LIMIT = 200_000_000
"""The search gives up when its backtracks times the tables' cells reach this, after some tens of seconds.

It is a count and not a time, so that a run gives the same result on every machine.
"""

MOST_LISTED = 60  # hand-offs in a refusal

DIGITS = 9
"""toulbar2 counts in whole numbers: logs are rounded to this many decimals."""

_lock = threading.Lock()  # toulbar2 keeps state outside its problem objects.


def search(plan: Plan[Name], tables: Tables, prefer: Mapping[int, int]) -> list[int]:
    """The best candidate per agent, for a batch of one."""
    try:
        import pytoulbar2
    except ImportError:
        raise _refusal(plan, "toulbar2, which solves such graphs, is not installed (it has no Windows build)") from None
    scopes = [(agent,) for agent in range(len(plan.sizes))] + list(plan.pairs)
    if any(table.max() == -np.inf for table in tables):
        return [0] * len(plan.sizes)
    backtracks = max(1, SEARCH_LIMIT // sum(table.size for table in tables))
    with _lock:
        pytoulbar2.pytb2.init()  # Its options are per thread, and importing it sets only those of one.
        network = pytoulbar2.CFN(resolution=DIGITS)
        network.Option.backtrackLimit = backtracks
        try:
            for agent, size in enumerate(plan.sizes):
                network.AddVariable(f"x{agent}", range(size))
            for scope, table in zip(scopes, tables, strict=True):
                network.AddFunction(list(scope), (table.max() - table).ravel().tolist())
            found = network.Solve()
        except network.Contradiction:
            found = None
        if network.Option.limited:
            raise _refusal(plan, f"toulbar2 proved no answer within {backtracks:,} backtracks")
    chosen = list(found[0]) if found else [0] * len(plan.sizes)
    return _toward(prefer, chosen, partial(log_score, plan, tables)) if prefer else chosen


def edges_to_cut(plan: Plan[Name]) -> list[tuple[Name, Name]]:
    """Hand-offs without which the graph is within the limits: those between the most connected agents."""
    degrees = np.bincount(np.ravel(plan.pairs), minlength=len(plan.sizes))
    crowding = [(min(degrees[a], degrees[b]), max(a, b), min(a, b)) for a, b in plan.pairs]
    ranked = sorted(range(len(plan.pairs)), key=crowding.__getitem__)

    def is_too_wide(kept: int) -> bool:
        cliques, _ = arrange(plan.sizes, tuple(plan.pairs[i] for i in sorted(ranked[:kept])))
        return cliques is None

    most_kept = bisect_left(range(len(ranked)), True, lo=1, key=is_too_wide) - 1
    return [plan.edges[i] for i in sorted(ranked[most_kept:])]


def _refusal(plan: Plan[Name], cause: str) -> InputError:
    cut = [f"{a} -> {b}" for a, b in edges_to_cut(plan)]
    listed = ", ".join(cut[:MOST_LISTED])
    if len(cut) > MOST_LISTED:
        listed += f" and {len(cut) - MOST_LISTED} more"
    return InputError(
        f"The graph is too densely connected for message passing (a clique's table may have {CLIQUE_LIMIT:,} cells), "
        f"and {cause}. Use smaller pools, or cut these hand-offs: {listed}."
    )


def _toward(prefer: Mapping[int, int], chosen: list[int], score: Callable[[list[int]], float]) -> list[int]:
    """Take the whole preferred set if it is as good, or else each preferred candidate that is."""
    best = score(chosen)
    changes = [prefer, *({agent: index} for agent, index in prefer.items())]
    while True:
        options = ([change.get(agent, index) for agent, index in enumerate(chosen)] for change in changes)
        closer = next((option for option in options if option != chosen and ties(score(option), best)), None)
        if closer is None:
            return chosen
        chosen = closer
