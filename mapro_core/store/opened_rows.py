"""The held-out rows that have been scored, so that a later result on the same rows says so."""

import json
from collections.abc import Sequence

from mapro_core.data.identity import identity
from mapro_core.data.rows import Row
from mapro_core.store.database import Database


class OpenedRows:
    """An `opener` is a run or a confirmation. Each row is noted with the first, and stays when that is deleted."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, opener: str, rows: Sequence[Row]) -> None:
        keys = {key for row in rows for key in (row.id, identity(row))}
        with self._database.transaction() as sql:
            sql.executemany("INSERT OR IGNORE INTO opened VALUES (?, ?)", ((key, opener) for key in keys))

    def count_before(self, opener: str, rows: Sequence[Row]) -> int:
        """How many of the rows another opened first. Earlier formats noted only a row's id."""
        by_id = self._count(opener, [row.id for row in rows])
        return max(by_id, self._count(opener, [identity(row) for row in rows]))

    def _count(self, opener: str, keys: list[str]) -> int:
        [(count,)] = self._database.query(
            "SELECT count(*) FROM json_each(?) JOIN opened ON row = value WHERE run != ?", (json.dumps(keys), opener)
        )
        return int(count)
