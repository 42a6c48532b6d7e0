"""Runs in the store: their records, set-ups, rows and steps."""

import json
import secrets
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Any, TypedDict, Unpack

from mapro_core.data.rows import Splits, row_from_json, row_to_json
from mapro_core.errors import DamagedRunError, InputError, MaproError
from mapro_core.models.budget import Caps
from mapro_core.search.steering.decisions import Review
from mapro_core.search.steps import Step
from mapro_core.store.database import Database
from mapro_core.store.long_texts import decode_step, encode_step, packed, unpacked


@dataclass(frozen=True)
class RunRecord:
    """What can change about a run. `control` is a request to its worker, and `finish` skips to the final checks.

    `revision` counts decisions and undos, and `steps` the steps, so that polling the record shows what to read again.
    """

    id: str
    name: str
    created: float
    status: str
    cause: str
    max_calls: int
    max_cost: float | None
    review: Review
    control: str
    finish: bool
    revision: int
    steps: int

    @property
    def caps(self) -> Caps:
        return Caps(self.max_calls, self.max_cost)


class Changes(TypedDict, total=False):
    name: str
    status: str
    cause: str
    max_calls: int
    max_cost: float | None
    review: Review
    control: str
    finish: bool


STEP_COUNT = "(SELECT coalesce(max(position) + 1, 0) FROM steps WHERE run = runs.id)"
COLUMNS = ", ".join(field.name for field in fields(RunRecord) if field.name != "steps")
RECORDS = f"SELECT {COLUMNS}, {STEP_COUNT} FROM runs"


class RunStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(
        self, name: str, setup: str, splits: Splits, caps: Caps, review: Review = "none", status: str = "ready"
    ) -> str:
        """Store a new run and return its id. `setup` is JSON, and must hold no key."""
        run = _new_id()
        rows = [list(map(row_to_json, split)) for split in (splits.train, splits.validation, splits.test)]
        with self._database.transaction() as sql:
            sql.execute(
                "INSERT INTO runs (id, name, created, status, max_calls, max_cost, review) VALUES (?,?,?,?,?,?,?)",
                (run, name, time.time(), status, caps.calls, caps.cost, review),
            )
            sql.execute("INSERT INTO setups VALUES (?, ?, ?)", (run, setup, json.dumps(rows)))
        return run

    def branch(self, run: str, steps: int, name: str, setup: str | None = None, status: str = "ready") -> str:
        """Copy a run as it stood after its first `steps` steps, without its decisions."""
        branch = _new_id()
        with self._database.transaction() as sql:
            self.record(run)
            last = self.steps(run, steps - 1, steps)
            used = last[0].calls if last else 0
            sql.execute(
                "INSERT INTO runs (id, name, created, status, max_calls, max_cost, review) "
                "SELECT ?, ?, ?, ?, max_calls, max_cost, review FROM runs WHERE id = ?",
                (branch, name, time.time(), status, run),
            )
            sql.execute(
                "INSERT INTO setups SELECT ?, coalesce(?, setup), splits FROM setups WHERE run = ?",
                (branch, setup, run),
            )
            sql.execute(
                "INSERT INTO steps SELECT ?, position, round, stage, body FROM steps WHERE run = ? AND position < ?",
                (branch, run, steps),
            )
            sql.execute(
                "INSERT INTO step_texts SELECT ?, hash, position, body FROM step_texts WHERE run = ? AND position < ?",
                (branch, run, steps),
            )
            sql.execute(
                "INSERT INTO uses (run, key) SELECT ?, key FROM uses WHERE run = ? ORDER BY id LIMIT ?",
                (branch, run, used),
            )
        return branch

    def records(self) -> list[RunRecord]:
        """Every run, newest first."""
        return [_record(row) for row in self._database.query(f"{RECORDS} ORDER BY created DESC, rowid DESC")]

    def record(self, run: str) -> RunRecord:
        return _record(self._one(f"{RECORDS} WHERE id = ?", run))

    def update(self, run: str, **changes: Unpack[Changes]) -> None:
        assignments = ", ".join(f"{column} = ?" for column in changes)
        self._database.query(f"UPDATE runs SET {assignments} WHERE id = ?", (*changes.values(), run))

    def setup(self, run: str) -> str:
        return str(self._one("SELECT setup FROM setups WHERE run = ?", run)[0])

    def replace_setup(self, run: str, setup: str) -> None:
        self._database.query("UPDATE setups SET setup = ? WHERE run = ?", (setup, run))

    def splits(self, run: str) -> Splits:
        (stored,) = self._one("SELECT splits FROM setups WHERE run = ?", run)
        with _decoding(run):
            return Splits(*(tuple(map(row_from_json, split)) for split in json.loads(stored)))

    def append(self, run: str, position: int, step: Step) -> None:
        """Commit the step that follows the `position` steps already stored."""
        body, texts = encode_step(step)
        with self._database.transaction() as sql:
            if self.record(run).steps != position:
                raise MaproError(f"Run {run} was moved on by another worker. Resume it to go on from there.")
            sql.execute("INSERT INTO steps VALUES (?, ?, ?, ?, ?)", (run, position, step.round, step.stage, body))
            for digest, text in texts.items():
                if not self._database.query("SELECT 1 FROM step_texts WHERE run = ? AND hash = ?", (run, digest)):
                    sql.execute("INSERT INTO step_texts VALUES (?, ?, ?, ?)", (run, digest, position, packed(text)))

    def steps(self, run: str, start: int = 0, stop: int = sys.maxsize) -> list[Step]:
        found = self._database.query(
            "SELECT body FROM steps WHERE run = ? AND position >= ? AND position < ? ORDER BY position",
            (run, start, stop),
        )

        @cache
        def text_of(digest: str) -> str:
            [(stored,)] = self._database.query("SELECT body FROM step_texts WHERE run = ? AND hash = ?", (run, digest))
            return sys.intern(unpacked(stored))  # A worker in this process may hold it already.

        with _decoding(run):
            return [decode_step(body, text_of) for (body,) in found]

    def delete(self, run: str) -> None:
        """Erase the run, and every reply that no remaining run uses. The caller holds the run's lease."""
        with self._database.transaction() as sql:
            self.record(run)
            sql.execute("DELETE FROM runs WHERE id = ?", (run,))
            sql.execute(
                "DELETE FROM replies WHERE key NOT IN (SELECT key FROM uses UNION SELECT key FROM evaluation_uses)"
            )
        self._database.compact()

    def _one(self, sql: str, run: str) -> Any:
        if found := self._database.query(sql, (run,)):
            return found[0]
        raise InputError(
            f"There is no run {run!r} in {self._database.path.parent}. `mapro runs` lists those there are."
        )


@contextmanager
def _decoding(run: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, zlib.error):
        raise DamagedRunError(run) from None


def _new_id() -> str:
    # The letter keeps spreadsheets and YAML from reading an id as a number.
    return f"r{secrets.token_hex(4)}"


def _record(row: tuple[Any, ...]) -> RunRecord:
    record = RunRecord(*row)
    return replace(record, finish=bool(record.finish))  # SQLite has no booleans.
