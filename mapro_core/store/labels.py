"""Label sets: their rows, outputs and marks, and how graders agreed with those marks."""

import json
import secrets
import time
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from mapro_core.data.labels import Label, Mark
from mapro_core.data.rows import row_from_json, row_to_json
from mapro_core.errors import InputError
from mapro_core.execution.rollout import Rollout
from mapro_core.store.database import Database

_LABELS = "SELECT place, row, output, mark, correction, comment FROM labels WHERE label_set = ?"


class Glance(NamedTuple):
    mark: Mark
    has_output: bool
    is_corrected: bool


class LabelStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def names(self) -> dict[str, str]:
        """By id, newest first."""
        return dict(self._database.query("SELECT id, name FROM label_sets ORDER BY created DESC"))

    def create(self, name: str, pipeline: str, labels: Iterable[Label]) -> str:
        made = secrets.token_hex(4)
        values = (
            (made, each.place, each.mark, each.correction, each.comment, each.output, json.dumps(row_to_json(each.row)))
            for each in labels
        )
        with self._database.transaction() as sql:
            sql.execute("INSERT INTO label_sets VALUES (?, ?, ?, '', ?)", (made, name, time.time(), pipeline))
            sql.executemany("INSERT INTO labels VALUES (?, ?, ?, ?, ?, ?, ?, NULL)", values)
        return made

    def delete(self, label_set: str) -> None:
        with self._database.transaction() as sql:
            sql.execute("UPDATE agreements SET disagreements = '[]' WHERE label_set = ?", (label_set,))
            sql.execute("DELETE FROM label_sets WHERE id = ?", (label_set,))
        self._database.compact()

    def pipeline(self, label_set: str) -> str:
        return self._one("SELECT pipeline FROM label_sets WHERE id = ?", label_set)

    def criteria(self, label_set: str) -> str:
        return self._one("SELECT criteria FROM label_sets WHERE id = ?", label_set)

    def set_criteria(self, label_set: str, criteria: str) -> None:
        self._database.query("UPDATE label_sets SET criteria = ? WHERE id = ?", (criteria, label_set))

    def glances(self, label_set: str) -> list[Glance]:
        """By place."""
        sql = "SELECT mark, output IS NULL, correction = '' FROM labels WHERE label_set = ? ORDER BY place"
        found = self._database.query(sql, (label_set,))
        return [Glance(mark, not no_output, not no_correction) for mark, no_output, no_correction in found]

    def labels(self, label_set: str, places: Sequence[int] | None = None) -> list[Label]:
        if places is None:
            found = self._database.query(f"{_LABELS} ORDER BY place", (label_set,))
        else:
            sql = f"{_LABELS} AND place IN (SELECT value FROM json_each(?)) ORDER BY place"
            found = self._database.query(sql, (label_set, json.dumps(list(places))))
        return [Label(place, row_from_json(json.loads(row)), *rest) for place, row, *rest in found]

    def rollouts(self, label_set: str, places: Sequence[int]) -> dict[int, Rollout]:
        found = self._database.query(
            "SELECT place, rollout FROM labels WHERE label_set = ? AND rollout IS NOT NULL "
            "AND place IN (SELECT value FROM json_each(?))",
            (label_set, json.dumps(list(places))),
        )
        return {place: _codec().validate_json(text) for place, text in found}

    def add_output(self, label_set: str, place: int, rollout: Rollout) -> None:
        """An output that is there stays, since a mark may be about it."""
        self._database.query(
            "UPDATE labels SET output = ?, rollout = ? WHERE label_set = ? AND place = ? AND output IS NULL",
            (rollout.output, _codec().dump_json(rollout).decode(), label_set, place),
        )

    def update(self, label_set: str, place: int, mark: str | None, correction: str | None, comment: str | None) -> None:
        """None leaves a field as it is, so that two tabs do not undo each other's work."""
        self._database.query(
            "UPDATE labels SET mark = coalesce(?, mark), correction = coalesce(?, correction), "
            "comment = coalesce(?, comment) WHERE label_set = ? AND place = ?",
            (mark, correction, comment, label_set, place),
        )

    def add_agreement(self, label_set: str, figure: str, disagreements: str) -> None:
        self._database.query("INSERT INTO agreements VALUES (NULL, ?, ?, ?)", (label_set, figure, disagreements))

    def agreements(self, label_set: str) -> list[Any]:
        """Each figure with its disagreements, newest first."""
        sql = "SELECT figure, disagreements FROM agreements WHERE label_set = ? ORDER BY id DESC"
        return self._database.query(sql, (label_set,))

    def figures(self) -> list[str]:
        """Those of every set, deleted ones too, newest first."""
        return [figure for (figure,) in self._database.query("SELECT figure FROM agreements ORDER BY id DESC")]

    def _one(self, sql: str, label_set: str) -> str:
        if found := self._database.query(sql, (label_set,)):
            return str(found[0][0])
        raise InputError(f"This workspace has no label set {label_set}. It may have been deleted: choose another.")


@cache
def _codec() -> TypeAdapter[Rollout]:
    return TypeAdapter(Rollout)
