"""Run two prompt sets on the same held-out rows: for every check, and for the test."""

import math
from collections.abc import Iterator, Sequence

from mapro_core.data.rows import Row
from mapro_core.models.cost import Cost
from mapro_core.search.context import Search
from mapro_core.search.records import PromptSet, Split
from mapro_core.search.spending import times
from mapro_core.search.statistics import Paired


def paired(search: Search, first: PromptSet, second: PromptSet, rows: Sequence[Row], split: Split) -> Paired:
    search.roll_out(((prompts, row) for row in rows for prompts in (first, second)), split)
    before = [search.score(first, row.id, split) for row in rows]
    after = [search.score(second, row.id, split) for row in rows]
    return Paired(before, after)


def affordable(search: Search, sets: Sequence[PromptSet], rows: Sequence[Row], split: Split, money: Cost) -> int:
    """On how many of the rows, from the first, all the sets can be paid for."""
    rollouts = times(search.budget.rollout, money)
    for count, row in enumerate(rows):
        rollouts -= sum(search.score(prompts, row.id, split) is None for prompts in set(sets))
        if rollouts < 0:
            return count
    return len(rows)


def growing_samples(
    search: Search, sets: tuple[PromptSet, PromptSet], rows: Sequence[Row], money: Cost, size: int, growth: float
) -> Iterator[tuple[Paired, bool]]:
    """The scores on the first `size` validation rows, then on `growth` times as many, as far as the money goes.

    Each comes with whether it is the last. Rows are run only when the next sample is asked for.
    """
    rows = rows[: affordable(search, sets, rows, "validation", money)]
    is_last = not rows
    while not is_last:
        is_last = size >= len(rows)
        yield paired(search, *sets, rows[:size], "validation"), is_last
        size = math.ceil(growth * size)
