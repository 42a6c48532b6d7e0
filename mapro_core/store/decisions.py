"""A person's decisions about a run: a history with undo, in which a stale decision is refused."""

from collections.abc import Sequence
from dataclasses import replace

from mapro_core.errors import InputError
from mapro_core.search.steering import Decision
from mapro_core.store.database import Database
from mapro_core.store.runs import RunStore


class StaleError(InputError):
    """The candidate was decided on elsewhere after this person last looked."""


class DecisionStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._runs = RunStore(database)

    def standing(self, run: str) -> tuple[Decision, ...]:
        """The decisions that have not been undone, oldest first."""
        found = self._database.query(
            "SELECT kind, candidate, text, other, value, id FROM decisions "
            "WHERE run = ? AND undone IS NULL ORDER BY id",
            (run,),
        )
        return tuple(Decision(*row) for row in found)

    def add(self, run: str, decisions: Sequence[Decision], seen: int | None = None) -> tuple[Decision, ...]:
        """Store the decisions as one act, and return them with their ids.

        `seen` is the run's revision that the person was looking at. The act is refused whole if one of its
        candidates has been decided on since.
        """
        with self._database.transaction() as sql:
            record = self._runs.record(run)
            if seen is not None:
                since = sql.execute(
                    "SELECT candidate FROM decisions WHERE run = ? AND made > ? AND undone IS NULL", (run, seen)
                )
                if {candidate for (candidate,) in since} & {decision.candidate for decision in decisions}:
                    raise StaleError("This was already decided elsewhere, such as in another tab. Look at it again.")
            (last,) = sql.execute("SELECT coalesce(max(id), 0) FROM decisions WHERE run = ?", (run,)).fetchone()
            added = tuple(replace(decision, id=last + n) for n, decision in enumerate(decisions, 1))
            revision = self._revise(run)
            sql.executemany(
                "INSERT INTO decisions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)",
                [(run, d.id, d.kind, d.candidate, d.text, d.other, d.value, record.steps, revision) for d in added],
            )
        return added

    def undo(self, run: str, decision: int | None = None) -> tuple[Decision, ...]:
        """Take back one decision, or else the whole of the latest act, and return what was taken back."""
        with self._database.transaction() as sql:
            before = self.standing(run)
            (latest,) = sql.execute(
                "SELECT max(made) FROM decisions WHERE run = ? AND undone IS NULL", (run,)
            ).fetchone()
            column, value = ("made", latest) if decision is None else ("id", decision)
            undone = sql.execute(
                f"UPDATE decisions SET undone = ? WHERE run = ? AND undone IS NULL AND {column} = ?",
                (self._revise(run), run, value),
            )
            if not undone.rowcount:
                raise StaleError("There is nothing to undo. It may have been undone elsewhere, such as in another tab.")
            after = set(self.standing(run))
        return tuple(decision for decision in before if decision not in after)

    def _revise(self, run: str) -> int:
        self._database.query("UPDATE runs SET revision = revision + 1 WHERE id = ?", (run,))
        return self._runs.record(run).revision
