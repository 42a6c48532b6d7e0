"""YAML or JSON text as plain values, within limits, with each YAML scalar remembering where it stood."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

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


@dataclass
class _Open:
    """A list or mapping that is being read, and how much had been read before it."""

    start: Any
    before: tuple[int, int]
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


def too_deep() -> InputError:
    return InputError(f"The file is nested more than {MAX_DEPTH} levels deep, which is the limit. Flatten it.")


def unclosed_quote(text: str, failed_line: int) -> InputError | None:
    """An unclosed quote runs on to the start of the next quoted text, so a parser fails only at or after that."""
    for match in _COMMENT_OR_QUOTED.finditer(text):
        if match["closing"] is None:
            continue
        if not match["closing"] or ("\n" in match[0] and text[match.end() : match.end() + 1].isalnum()):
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
    level = [document]
    for _ in range(MAX_DEPTH + 1):
        nested = [
            value.values() if isinstance(value, dict) else value for value in level if type(value) in (dict, list)
        ]
        level = [item for items in nested for item in items]
    if level:
        raise too_deep()
    if _HALF_CHARACTER.search(json.dumps(document, ensure_ascii=False)):
        raise InputError("The file has half of a character, an escape from \\ud800 to \\udfff alone. Remove it.")
    return document


def _load_yaml(text: str, scale: int) -> Any:
    last_scalar: list[Any] = []

    def watched(stream: Iterator[Any]) -> Iterator[Any]:
        for event in stream:
            if isinstance(event, events.ScalarEvent):
                last_scalar[:] = [event]
            yield event

    try:
        documents = [value for value in _documents(watched(YAML(typ="safe").parse(text)), scale) if value is not None]
    except MarkedYAMLError as error:
        mark = error.context_mark if error.context == "while scanning a simple key" else error.problem_mark
        raise _left_open(error, *last_scalar) or InputError(
            f"Line {mark.line + 1}, column {mark.column + 1} is not valid YAML ({error.problem}). "
            "Indent with spaces, and put quotes around text that holds ': ' or starts with a sign such as { or *."
        ) from None
    except (YAMLError, UnicodeError) as error:
        raise InputError(f"This is not YAML text ({str(error).splitlines()[0]}). Save it as plain UTF-8.") from None
    if len(documents) > 1:
        raise InputError("The file holds several YAML documents. Remove the '---' between them, or keep one.")
    return documents[0] if documents else None


def _left_open(error: MarkedYAMLError, last_scalar: Any = None) -> InputError | None:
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


def _documents(stream: Iterator[Any], scale: int) -> Iterator[Any]:
    """Build values from the parser's events, counting as we go, so that an oversized file is refused early."""
    stack: list[_Open] = []
    anchors: dict[str, tuple[Any, int, int, int]] = {}
    values = characters = deepest = 0
    for event in stream:
        before = (values, characters)
        if isinstance(event, events.CollectionStartEvent):
            stack.append(_Open(event, before))
            deepest = max(deepest, len(stack))
            if deepest > MAX_DEPTH:
                raise too_deep()
            continue
        if isinstance(event, events.AliasEvent):
            if event.anchor not in anchors:
                raise InputError(f"Line {event.start_mark.line + 1}: *{event.anchor} has no anchor. Put it in quotes.")
            value, more_values, more_characters, depth = anchors[event.anchor]
            value = _scalar(event, value, value.style) if isinstance(value, Scalar) else value
            values, characters = values + more_values, characters + more_characters
            deepest = max(deepest, len(stack) + depth)
        elif isinstance(event, events.ScalarEvent):
            is_null = not event.style and _NULL.fullmatch(event.value)
            value = None if is_null else _scalar(event, event.value, event.style or "")
            values, characters = values + 1, characters + len(event.value)
        elif isinstance(event, events.CollectionEndEvent):
            closed = stack.pop()
            event, before, values = closed.start, closed.before, values + 1
            value = closed.items if isinstance(event, events.SequenceStartEvent) else _merged(closed)
        else:
            continue
        if values > MAX_VALUES * scale or characters > MAX_CHARACTERS * scale:
            raise InputError(
                f"The file holds or expands to more than {MAX_VALUES * scale:,} values or "
                f"{MAX_CHARACTERS * scale:,} characters, which is the limit. Make it smaller."
            )
        if event.anchor and not isinstance(event, events.AliasEvent):
            anchors[event.anchor] = (value, values - before[0], characters - before[1], _depth(value))
        if deepest > MAX_DEPTH:
            raise too_deep()
        if not stack:
            yield value
        else:
            stack[-1].items.append(value)


def _depth(value: Any) -> int:
    if isinstance(value, dict | list):
        return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)
    return 0


def _scalar(event: Any, text: str, style: str) -> Scalar:
    scalar = Scalar(text)
    scalar.span, scalar.style, scalar.anchor = (event.start_mark.index, event.end_mark.index), style, event.anchor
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
