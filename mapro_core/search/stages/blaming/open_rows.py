"""The failing rows that are worth showing to the blamer."""

from mapro_core.search.context import Search
from mapro_core.search.faults import MOST_LOOKS, failing_rows, looks
from mapro_core.search.pools import on_offer


def worth_examining(search: Search) -> dict[str, int]:
    """The place of each one's trial, the least examined first.

    A row is left out once it has been given up on, or while a mutation that fixes it is on offer: the advisers would
    only be paid to write that again.
    """
    history = search.history
    seen, failing = looks(history), failing_rows(history)
    offered, _ = on_offer(search)
    answered = {row for mutation in offered for row in history.evidence[mutation].fixed}
    rows = (row for row in failing if row in search.task.train_rows and row not in answered and seen[row] < MOST_LOOKS)
    return {row: failing[row] for row in sorted(rows, key=seen.__getitem__)}
