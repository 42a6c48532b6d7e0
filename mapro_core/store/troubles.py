"""What holds up each working run, such as a rate limit. It is stored, so that another process can show it."""

import time

from mapro_core.store.database import Database

NOTE_SECONDS = 1.0  # A worker in trouble says so this often.
STALE_SECONDS = 5.0  # An older note was left by a worker that was killed.


class TroubleStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def note(self, run: str, text: str | None) -> None:
        """None says that the trouble is over."""
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM troubles WHERE run = ?", (run,))
            if text:
                connection.execute("INSERT INTO troubles VALUES (?, ?, ?)", (run, text, time.time()))

    def all(self) -> dict[str, str]:
        """By run."""
        since = time.time() - STALE_SECONDS
        return dict(self._database.query("SELECT run, text FROM troubles WHERE noted > ?", (since,)))
