"""YAML or JSON text as plain values, within limits, with each YAML scalar remembering where it stood."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from mapro_core.errors import InputError

MAX_DEPTH = 40
MAX_VALUES = 130_000  # Room for a hand-off between every two of 200 agents.
MAX_CHARACTERS = 4_000_000

_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_COMMENT_OR_QUOTED = re.compile(r'(?m:^[ \t]*+(?://|#|%%)[^\n]*)|"(?:[^"\\]|\\[\s\S])*+(?P<closing>"?)')
_NULL = re.compile(r"~|null|Null|NULL|")
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,30})(\.\d+)?([eE][-+]?\d{1,2})?")


class Scalar(str):
    """YAML text as it was typed, so that `no` and `007` survive. `style` is its quote or block sign, if any."""

    span: tuple[int, int]
    style: str
    anchor: str | None


class _Size(NamedTuple):
    values: int
    characters: int


class _Anchored(NamedTuple):
    value: Any
    size: _Size
    depth: int


@dataclass
class _Open:
    """A list or mapping that is being read, and how much had been read before it."""

    start: Any
    before: _Size
    items: list[Any] = field(default_factory=list)


def load(text: str, *, as_json: bool = False, scale: int = 1) -> Any:
    """`scale` multiplies the limits on YAML's values and characters, for files larger than a pipeline."""
    return _load_json(text) if as_json else _load_yaml(text, scale)


def plain(value: Any, *, typed: bool = False) -> Any:
    """The value without positions. With `typed`, unquoted numbers and truth values stop being text."""
    if isinstance(value, dict):
        return {str(key): plain(item, typed=typed) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item, typed=typed) for item in value]
    if not isinstance(value, Scalar):
        return value
    if typed and not value.style and (value.lower() in ("true", "false") or _NUMBER.fullmatch(value)):
        return json.loads(value.lower())
    return str(value)


def unfenced(text: str) -> str:
    """Text copied from a chat or a README, without the one code fence around it, on the same line numbers."""
    fenced = re.fullmatch(r"(\s*+)```[\w ]*+(\r?\n(?:(?!```)[^\n]*+\n)*+)```\s*", text)
    return fenced[1] + fenced[2] if fenced else text


def is_deeper_than(value: Any, levels: int) -> bool:
    """Whether it has more levels of lists and mappings than this, counting its own."""
    holders = [value] if isinstance(value, dict | list) else []
    for _ in range(levels):
        if not holders:
            break
        holders = [item for holder in holders for item in _items(holder) if isinstance(item, (dict, list))]
    return bool(holders)


def has_half_character(value: Any) -> bool:
    """JSON can spell one half of a pair of surrogates, which UTF-8 cannot store."""
    return bool(_HALF_CHARACTER.search(json.dumps(value, ensure_ascii=False)))


def too_deep() -> InputError:
    return InputError(f"The file is nested more than {MAX_DEPTH} levels deep, which is the limit. Flatten it.")


def unclosed_quote(text: str, failed_line: int) -> InputError | None:
    """An unclosed quote runs on to the start of the next quoted text, so a parser fails only at or after that."""
    for match in _COMMENT_OR_QUOTED.finditer(text):
        if match["closing"] is None:  # A comment.
            continue
        closes_on_an_opening = "\n" in match[0] and text[match.end() : match.end() + 1].isalnum()
        if not match["closing"] or closes_on_an_opening:
            line = text.count("\n", 0, match.start()) + 1
            return _never_closed("quote", line) if line <= failed_line else None
    return None


def _never_closed(sign: str, line: int) -> InputError:
    return InputError(f"Line {line} opens a {sign} that is never closed. Close it, or remove it.")


def _load_json(text: str) -> Any:
    try:
        document = json.loads(text, object_pairs_hook=_mapping, strict=False)
    except json.JSONDecodeError as error:
        raise unclosed_quote(text, error.lineno) or InputError(
            f"Line {error.lineno}, column {error.colno} is not valid JSON ({error.msg}). "
            "Check the commas, quotes and brackets there."
        ) from None
    except RecursionError:
        raise too_deep() from None
    except ValueError:
        raise InputError("A number in the file has too many digits. Put it in quotes.") from None
    if is_deeper_than(document, MAX_DEPTH):
        raise too_deep()
    if has_half_character(document):
        raise InputError("The file has half of a character, an escape from \\ud800 to \\udfff alone. Remove it.")
    return document


def _load_yaml(text: str, scale: int) -> Any:
    builder = _Builder(scale)
    try:
        for event in YAML(typ="safe").parse(text):
            builder.take(event)
    except MarkedYAMLError as error:
        mark = error.context_mark if error.context == "while scanning a simple key" else error.problem_mark
        raise _left_open(error, builder.last_scalar) or InputError(
            f"Line {mark.line + 1}, column {mark.column + 1} is not valid YAML ({error.problem}). "
            "Indent with spaces, and put quotes around text that holds ': ' or starts with a sign such as { or *."
        ) from None
    except (YAMLError, UnicodeError) as error:
        raise InputError(f"This is not YAML text ({str(error).splitlines()[0]}). Save it as plain UTF-8.") from None
    documents = [document for document in builder.documents if document is not None]
    if len(documents) > 1:
        raise InputError("The file holds several YAML documents. Remove the '---' between them, or keep one.")
    return documents[0] if documents else None


def _left_open(error: MarkedYAMLError, last_scalar: Any) -> InputError | None:
    """The parser fails where it notices, which for an unclosed quote or bracket is some lines after the fault."""
    if error.context == "while scanning a quoted scalar":
        return _never_closed("quote", error.context_mark.line + 1)
    if last_scalar is not None and last_scalar.style in ("'", '"'):
        start, end = last_scalar.start_mark, last_scalar.end_mark
        if start.line < end.line == error.problem_mark.line:
            return _never_closed("quote", start.line + 1)
    is_in_brackets = error.context in ("while parsing a flow sequence", "while parsing a flow mapping")
    if is_in_brackets and error.context_mark.line < error.problem_mark.line:
        return InputError(
            f"Line {error.context_mark.line + 1} opens a bracket that is still open on line "
            f"{error.problem_mark.line + 1}. Close it, or add the comma that is missing between them."
        )
    return None


class _Builder:
    """Builds values from the parser's events. It counts as it goes, so that an oversized file is refused early."""

    def __init__(self, scale: int) -> None:
        self.documents: list[Any] = []
        self.last_scalar: Any = None
        self._most = _Size(MAX_VALUES * scale, MAX_CHARACTERS * scale)
        self._values = self._characters = 0
        self._open: list[_Open] = []
        self._anchors: dict[str, _Anchored] = {}

    def take(self, event: Any) -> None:
        if isinstance(event, events.ScalarEvent):
            self._take_scalar(event)
        elif isinstance(event, events.CollectionStartEvent):
            self._check_depth(1)
            self._open.append(_Open(event, _Size(self._values, self._characters)))
        elif isinstance(event, events.CollectionEndEvent):
            self._close()
        elif isinstance(event, events.AliasEvent):
            self._take_alias(event)

    def _take_scalar(self, event: Any) -> None:
        self.last_scalar = event
        is_null = not event.style and _NULL.fullmatch(event.value)
        value = None if is_null else _scalar(event, event.value, event.style or "")
        self._add(value, 1, len(event.value))
        if event.anchor:
            self._anchors[event.anchor] = _Anchored(value, _Size(1, len(event.value)), 0)

    def _close(self) -> None:
        closed = self._open.pop()
        value = closed.items if isinstance(closed.start, events.SequenceStartEvent) else _merged(closed)
        self._add(value, 1, 0)
        if closed.start.anchor:
            size = _Size(self._values - closed.before.values, self._characters - closed.before.characters)
            self._anchors[closed.start.anchor] = _Anchored(value, size, _depth(value))

    def _take_alias(self, event: Any) -> None:
        if event.anchor not in self._anchors:
            raise InputError(f"Line {event.start_mark.line + 1}: *{event.anchor} has no anchor. Put it in quotes.")
        value, size, depth = self._anchors[event.anchor]
        self._check_depth(depth)
        self._add(_scalar(event, value, value.style) if isinstance(value, Scalar) else value, *size)

    def _add(self, value: Any, values: int, characters: int) -> None:
        self._values += values
        self._characters += characters
        if self._values > self._most.values or self._characters > self._most.characters:
            raise InputError(
                f"The file holds or expands to more than {self._most.values:,} values or "
                f"{self._most.characters:,} characters, which is the limit. Make it smaller."
            )
        holder = self._open[-1].items if self._open else self.documents
        holder.append(value)

    def _check_depth(self, more_levels: int) -> None:
        if len(self._open) + more_levels > MAX_DEPTH:
            raise too_deep()


def _items(holder: dict[str, Any] | list[Any]) -> Iterable[Any]:
    return holder.values() if isinstance(holder, dict) else holder


def _depth(value: Any) -> int:
    return 1 + max(map(_depth, _items(value)), default=0) if isinstance(value, dict | list) else 0


def _scalar(event: Any, text: str, style: str) -> Scalar:
    scalar = Scalar(text)
    scalar.span = (event.start_mark.index, event.end_mark.index)
    scalar.style = style
    scalar.anchor = event.anchor
    return scalar


def _merged(closed: _Open) -> dict[str, Any]:
    line = closed.start.start_mark.line + 1
    keys, values = closed.items[::2], closed.items[1::2]
    if not all(isinstance(key, str) for key in keys):
        raise InputError(f"Line {line}: a key is empty or is not text. Put quotes around text that starts with '{{'.")
    mapping = _mapping(list(zip(keys, values, strict=True)), f" in the block that starts on line {line}")
    inherited = mapping.pop("<<", [])
    for base in inherited if isinstance(inherited, list) else [inherited]:
        if not isinstance(base, dict):
            raise InputError(f"Line {line}: '<<' takes a mapping. Point it at the anchor of one.")
        mapping.update({key: value for key, value in base.items() if key not in mapping})
    return mapping


def _mapping(pairs: list[tuple[str, Any]], place: str = "") -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if key in mapping:
            raise InputError(f"Duplicate name: {str(key)!r} appears twice{place}. Rename or remove one.")
        mapping[key] = value
    return mapping
