"""A person's marks on outputs, and the rows that they make."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from mapro_core.data.identity import identity
from mapro_core.data.rows import Row
from mapro_core.data.table import as_text

Mark = Literal["", "right", "wrong"]


@dataclass(frozen=True)
class Label:
    """One row of a label set. `output` is None until there is one, and never changes after that."""

    place: int
    row: Row
    output: str | None = None
    mark: Mark = ""
    correction: str = ""
    comment: str = ""


def first_labels(rows: Iterable[Row]) -> list[Label]:
    """Without repeats. A log's outputs come with its marks, and a target with no output is left behind."""
    labels: dict[tuple[str, str], Label] = {}
    for row in rows:
        key = (row.id, row.output)
        earlier = labels.get(key)
        label = _first_label(earlier.place if earlier else len(labels), row)
        if earlier is None or (label.mark and earlier.mark != "wrong"):
            labels[key] = label
    return list(labels.values())


def _first_label(place: int, row: Row) -> Label:
    task = replace(row, target=None, output="", rejected=False, complaint="")
    if not row.output:
        return Label(place, task)
    target = as_text(row.target)
    if row.rejected or (target and not _is_same(target, row.output)):
        return Label(place, task, row.output, "wrong", correction=target, comment=row.complaint)
    return Label(place, task, row.output, "right" if target else "", comment=row.complaint)


def labelled_rows(labels: Sequence[Label]) -> list[Row]:
    """The target is an approved output or a correction, unless that very text was rejected for the same task."""
    rejected = {(identity(label.row), _trimmed(label.output or "")) for label in labels if label.mark == "wrong"}
    rows = []
    for label in labels:
        output = label.output or ""
        target = {"right": output, "wrong": label.correction, "": ""}[label.mark].strip()
        is_usable = target and (identity(label.row), _trimmed(target)) not in rejected
        row = replace(label.row, target=target if is_usable else None)
        if label.mark:
            row = replace(row, output=output, rejected=label.mark == "wrong")
        rows.append(row if label.mark == "right" else replace(row, complaint=label.comment))
    return rows


def real_correction(typed: str, output: str) -> str:
    """A correction starts as a copy of the output, and one that was left so corrects nothing."""
    return "" if _is_same(typed, output) else typed.strip()


def _is_same(text: str, other: str) -> bool:
    return _trimmed(text) == _trimmed(other)


def _trimmed(text: str) -> str:
    return text.replace("\r\n", "\n").strip()
