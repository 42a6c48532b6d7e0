"""The results of tool calls, kept so that a run never makes the same call twice."""

import time

from mapro_core.execution.tools.toolbox import Result
from mapro_core.store.database import Database

FRESH_SECONDS = 600  # Long enough for a preview and the run after it. What a tool reads may change at any time.


class StoredResults:
    """A run keeps its results until it is deleted. It takes over those of other work only while they are fresh."""

    def __init__(self, database: Database, run: str | None = None) -> None:
        self._database = database
        self._run = run

    def get(self, key: str) -> Result | None:
        found = self._database.query(
            "SELECT text, failed, made, run FROM tool_results WHERE key = ? AND (run = ? OR made > ?) "
            "ORDER BY run = ? DESC, made DESC LIMIT 1",
            (key, self._run, time.time() - FRESH_SECONDS, self._run),
        )
        if not found:
            return None
        [(text, failed, made, run)] = found
        result = Result(text, bool(failed))
        if self._run and run != self._run:
            self._insert(key, result, made)
        return result

    def put(self, key: str, result: Result, shared: bool) -> None:
        self._database.query("DELETE FROM tool_results WHERE run IS NULL AND made <= ?", (time.time() - FRESH_SECONDS,))
        if self._run or shared:
            self._insert(key, result, time.time() if shared else None)

    def _insert(self, key: str, result: Result, made: float | None) -> None:
        """Nothing is kept for a run that was deleted while the call was out."""
        self._database.query(
            "INSERT OR IGNORE INTO tool_results SELECT ?, ?, ?, ?, ? "
            "WHERE ? IS NULL OR EXISTS (SELECT 1 FROM runs WHERE id = ?)",
            (key, self._run, result.text, result.failed, made, self._run, self._run),
        )
