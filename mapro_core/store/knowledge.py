"""The knowledge base in the store, and the acts that can be undone."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from mapro_core.knowledge.records import Base, Entry, Harvest, wording_of
from mapro_core.store.database import Database

PARTS: dict[str, type] = {"entries": Entry, "harvests": Harvest, "conflicts": Entry}
ACTS_KEPT = 200


@dataclass(frozen=True)
class Act:
    id: int
    label: str


class KnowledgeStore:
    """Whoever changes the base reads and saves it inside one of the database's transactions."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._cached = (0, Base())

    def has_entries(self) -> bool:
        return bool(self._database.query("SELECT 1 FROM knowledge_entries LIMIT 1"))

    def load(self) -> Base:
        """The same object for as long as nothing has been written."""
        if self._cached[0] != self._version():
            with self._database.transaction():
                self._cached = (self._version(), Base(**{part: self._read(part) for part in PARTS}))
                self._upgrade(self._cached[1])
        return self._cached[1]

    def save(self, before: Base, after: Base, act: str | None = None) -> None:
        """Write what differs. With the label of an `act`, it can be undone."""
        changes = {part: _changed(getattr(before, part), getattr(after, part)) for part in PARTS}
        if not any(changes.values()):
            return
        if self._database.unwritable and not act:  # What the runs show can still be listed and exported.
            self._cached = (self._cached[0], after)
            return
        with self._database.transaction() as sql:
            for part, keys in changes.items():
                bodies = _bodies(after, part, keys)
                sql.executemany(
                    f"INSERT INTO knowledge_{part} VALUES (?, ?) ON CONFLICT DO UPDATE SET body = excluded.body",
                    (pair for pair in bodies.items() if pair[1]),
                )
                gone = ((key,) for key, body in bodies.items() if body is None)
                sql.executemany(f"DELETE FROM knowledge_{part} WHERE key = ?", gone)
            if act:
                replaced = json.dumps({part: _bodies(before, part, keys) for part, keys in changes.items()})
                made = sql.execute("INSERT INTO knowledge_acts (label, replaced) VALUES (?, ?)", (act, replaced))
                sql.execute("DELETE FROM knowledge_acts WHERE id <= ? - ?", (made.lastrowid, ACTS_KEPT))
            # Random, so that a write that was rolled back cannot share its version with a later one.
            sql.execute("UPDATE knowledge_version SET number = random()")
            self._cached = (self._version(), after)

    def last_act(self) -> Act | None:
        found = self._database.query("SELECT id, label FROM knowledge_acts ORDER BY id DESC LIMIT 1")
        return Act(*found[0]) if found else None

    def forget(self, act: Act) -> None:
        with self._database.transaction() as sql:
            sql.execute("DELETE FROM knowledge_acts WHERE id = ?", (act.id,))

    def before(self, act: Act, base: Base) -> Base:
        """The base with all that the act replaced put back."""
        [(replaced,)] = self._database.query("SELECT replaced FROM knowledge_acts WHERE id = ?", (act.id,))
        for part in PARTS:
            bodies = json.loads(replaced)[part]
            old = {key: body and _adapter(part).validate_json(body) for key, body in bodies.items()}
            values: Any = {key: value for key, value in {**getattr(base, part), **old}.items() if value}
            base = replace(base, **{part: values})
        return base

    def _upgrade(self, base: Base) -> None:
        """Formats 1 and 2 kept the group of each wording in a table. It moves to the sightings, which travel."""
        if not (homes := self._database.query("SELECT key, body FROM knowledge_homes")):
            return
        groups = {wording: json.loads(home) for wording, home in homes}

        def with_groups(harvest: Harvest) -> Harvest:
            seen = (replace(each, group=groups.get(wording_of(each.text), "")) for each in harvest.sightings)
            return replace(harvest, sightings=tuple(seen))

        self.save(base, replace(base, harvests={run: with_groups(each) for run, each in base.harvests.items()}))
        if not self._database.unwritable:
            with self._database.transaction() as sql:
                sql.execute("DELETE FROM knowledge_homes")

    def _version(self) -> int:
        return int(self._database.query("SELECT number FROM knowledge_version")[0][0])

    def _read(self, part: str) -> dict[str, Any]:
        rows = self._database.query(f"SELECT key, body FROM knowledge_{part} ORDER BY rowid")
        return {key: _adapter(part).validate_json(body) for key, body in rows}


@cache
def _adapter(part: str) -> TypeAdapter[Any]:
    return TypeAdapter(PARTS[part])


def _changed(before: Mapping[str, object], after: Mapping[str, object]) -> list[str]:
    if before is after:
        return []
    return [
        key for key in {**before, **after} if (old := before.get(key)) is not after.get(key) and old != after.get(key)
    ]


def _bodies(base: Base, part: str, keys: list[str]) -> dict[str, str | None]:
    values = getattr(base, part)
    return {key: _adapter(part).dump_json(values[key]).decode() if key in values else None for key in keys}
