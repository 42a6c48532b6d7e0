"""A person's decisions about a run: a history with undo, in which a stale decision is refused."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from pydantic import ConfigDict, TypeAdapter

from mapro_core.errors import InputError
from mapro_core.search.records import Mutation
from mapro_core.search.steering.decisions import Decision
from mapro_core.store.database import Database
from mapro_core.store.runs import RunStore

COLUMNS = "kind, candidate, text, other, value, id, row, change, made, steps"
CHANGE: TypeAdapter[Mutation | None] = TypeAdapter(Mutation | None, config=ConfigDict(defer_build=True))


class StaleError(InputError):
    """The candidate was decided on elsewhere after this person last looked."""


class DecisionStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._runs = RunStore(database)

    def standing(self, run: str) -> tuple[Decision, ...]:
        """The decisions that have not been undone, oldest first."""
        return self._read("run = ? AND undone IS NULL ORDER BY id", run)

    def undone(self, run: str) -> tuple[Decision, ...]:
        """In the order in which they were taken back."""
        return self._read("run = ? AND undone IS NOT NULL ORDER BY undone, id", run)

    def add(self, run: str, decisions: Sequence[Decision], seen: int | None = None) -> tuple[Decision, ...]:
        """Store the decisions as one act, and return them with their ids.

        `seen` is the run's revision that the person was looking at. The act is refused whole if one of its
        candidates or rows has been decided on since.
        """
        with self._database.transaction() as sql:
            steps = self._runs.record(run).steps
            since = () if seen is None else self._read("run = ? AND made > ? AND undone IS NULL", run, seen)
            if {(d.candidate, d.row) for d in since} & {(d.candidate, d.row) for d in decisions}:
                raise StaleError("This was already decided elsewhere, such as in another tab. Look at it again.")
            (last,) = sql.execute("SELECT coalesce(max(id), 0) FROM decisions WHERE run = ?", (run,)).fetchone()
            act = self._revise(run)
            added = tuple(replace(d, id=last + n, act=act, steps=steps) for n, d in enumerate(decisions, 1))
            self._insert(run, added)
        return added

    def restore(self, run: str, decisions: Sequence[Decision], last_id: int) -> None:
        """Give a new run these decisions as they are. Ids up to `last_id` are not used again, as steps name them."""
        with self._database.transaction() as sql:
            self._insert(run, decisions)
            if last_id > max((decision.id for decision in decisions), default=0):
                self._insert(run, [Decision("accept", 0, id=last_id, steps=0)], undone=0)
            sql.execute("UPDATE runs SET revision = ? WHERE id = ?", (max((d.act for d in decisions), default=0), run))

    def undo(self, run: str, decision: int | None = None) -> tuple[Decision, ...]:
        """Take back one decision, or else the whole of the latest act, and return what was taken back."""
        with self._database.transaction() as sql:
            standing = self.standing(run)
            undone = last_act(standing) if decision is None else tuple(d for d in standing if d.id == decision)
            if not undone:
                raise StaleError("There is nothing to undo. It may have been undone elsewhere, such as in another tab.")
            revision = self._revise(run)
            sql.executemany(
                "UPDATE decisions SET undone = ? WHERE run = ? AND id = ?", [(revision, run, d.id) for d in undone]
            )
        return undone

    def _read(self, where: str, *parameters: Any) -> tuple[Decision, ...]:
        return tuple(map(_decision, self._database.query(f"SELECT {COLUMNS} FROM decisions WHERE {where}", parameters)))

    def _insert(self, run: str, decisions: Iterable[Decision], undone: int | None = None) -> None:
        for d in decisions:
            change = d.change and CHANGE.dump_json(d.change).decode()
            self._database.query(
                f"INSERT INTO decisions (run, undone, {COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (run, undone, d.kind, d.candidate, d.text, d.other, d.value, d.id, d.row, change, d.act, d.steps),
            )

    def _revise(self, run: str) -> int:
        self._database.query("UPDATE runs SET revision = revision + 1 WHERE id = ?", (run,))
        return self._runs.record(run).revision


def last_act(standing: Sequence[Decision]) -> tuple[Decision, ...]:
    latest = max((decision.act for decision in standing), default=0)
    return tuple(decision for decision in standing if decision.act == latest)


def _decision(values: Sequence[Any]) -> Decision:
    kind, candidate, text, other, value, number, row, change, act, steps = values
    return Decision(
        kind, candidate, text, other, value, number, row, change and CHANGE.validate_json(change), act, steps
    )
