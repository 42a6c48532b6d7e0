"""The requests of work outside any run, such as `evaluate`, whose paid replies outlive every run."""

from mapro_core.models.ledger import MemoryLedger
from mapro_core.store.database import Database


class EvaluationLedger(MemoryLedger):
    """Its accounts last as long as the process. Only the requests that it used are stored."""

    def __init__(self, database: Database) -> None:
        super().__init__()
        self._database = database

    def use(self, key: str) -> None:
        super().use(key)
        self._database.query("INSERT OR IGNORE INTO evaluation_uses VALUES (?)", (key,))


def erase_evaluation_replies(database: Database) -> int:
    """Erase every reply that no run uses, and say how many there were."""
    with database.transaction() as sql:
        sql.execute("DELETE FROM evaluation_uses")
        erased = sql.execute("DELETE FROM replies WHERE key NOT IN (SELECT key FROM uses)").rowcount
    database.compact()
    return erased
