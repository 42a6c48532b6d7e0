"""Remember which held-out rows have been scored, so that a later result on the same rows says so."""

from collections.abc import Sequence

from mapro_core.data.identity import identity
from mapro_core.data.rows import Row
from mapro_core.store.runs import RunStore


def open_rows(store: RunStore, opener: str, rows: Sequence[Row]) -> None:
    store.open_rows(opener, {key for row in rows for key in (row.id, identity(row))})


def count_opened(store: RunStore, opener: str, rows: Sequence[Row]) -> int:
    """How many of the rows were scored first by another than `opener`. Earlier formats noted only a row's id."""
    by_id = store.opened_before(opener, [row.id for row in rows])
    return max(by_id, store.opened_before(opener, map(identity, rows)))
