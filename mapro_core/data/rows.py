"""A row of the user's data, and the three splits of a data set."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class ChatTurn:
    role: Literal["user", "assistant"]
    text: str


@dataclass(frozen=True)
class Row:
    """One task. `inputs` and `earlier` are all that an agent may see, and `id` is a hash of them.

    In a conversation, `earlier` holds the turns before the user's last, whose text is the first of `inputs`.
    `conversation` is the id that the file gives to rows cut from one conversation, if it gives one.
    `place` is where the user's editor shows the row, such as "line 11" or "row 13".
    `decimal_comma` says that the file's targets write 1.125 as 1,125. The target keeps its text.
    `output` is what a log recorded as the reply to this row, `rejected` says that it was marked bad, and `complaint`
    is what a person said against it. Agents see none of these, and advisers only those of training rows.
    """

    id: str
    inputs: Mapping[str, str]
    target: Any = None
    earlier: tuple[ChatTurn, ...] = ()
    conversation: str = ""
    place: str = field(default="", compare=False)
    decimal_comma: bool = False
    complaint: str = ""
    output: str = ""
    rejected: bool = False

    @property
    def texts(self) -> tuple[str, ...]:
        """Every text that an agent may see."""
        return (*(turn.text for turn in self.earlier), *self.inputs.values())

    @property
    def is_logged(self) -> bool:
        """Whether it comes from a log, in which a missing target is one that nobody has given yet."""
        return bool(self.output or self.rejected or self.complaint)


def make_row(
    inputs: Mapping[str, str],
    target: Any = None,
    earlier: Iterable[ChatTurn] = (),
    conversation: str = "",
    place: str = "",
    decimal_comma: bool = False,
    *,
    complaint: str = "",
    output: str = "",
    rejected: bool = False,
) -> Row:
    """A row whose id depends on its text alone, wherever it stands in whichever file."""
    turns = tuple(earlier)
    texts = [f"\1{turn.role}\1{turn.text}" for turn in turns]
    texts += [inputs[name] for name in sorted(inputs, key=str.casefold)]
    return Row(digest(texts), inputs, target, turns, conversation, place, decimal_comma, complaint, output, rejected)


def digest(texts: Iterable[str]) -> str:
    return hashlib.blake2b("\0".join(texts).encode("utf-8", "replace"), digest_size=8).hexdigest()


def row_to_json(row: Row) -> list[Any]:
    earlier = [[turn.role, turn.text] for turn in row.earlier]
    values = [row.id, dict(row.inputs), row.target, earlier, row.conversation, row.place, row.decimal_comma]
    logged = [row.complaint, row.output, row.rejected]
    return [*values, *logged] if any(logged) else values


def row_from_json(values: Sequence[Any]) -> Row:
    """Store formats 1 and 2 hold only the first three values."""
    row_id, inputs, target, *rest = values
    earlier = rest.pop(0) if rest else ()
    turns = tuple(ChatTurn(role, text) for role, text in earlier)
    return Row(row_id, inputs, target, turns, *rest)


@dataclass(frozen=True)
class Splits:
    """Disjoint rows, each split ordered so that any prefix is a fair, label-balanced sample of it."""

    train: tuple[Row, ...]
    validation: tuple[Row, ...]
    test: tuple[Row, ...]

    @property
    def all(self) -> tuple[Row, ...]:
        return (*self.train, *self.validation, *self.test)
