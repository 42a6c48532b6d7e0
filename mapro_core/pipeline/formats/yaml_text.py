"""Write YAML: a whole document, or a few values into text whose every other character stays as it was."""

import io
import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedSeq
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

from mapro_core.document import Scalar

INDENT = 2
UNLIMITED_WIDTH = 10**9  # A long prompt is not wrapped.

_COMMENT = re.compile(r"[ \t]+#[^\r\n]*")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_PLAIN = re.compile(r"[^\W\d_][\w .!?'()/;-]* [\w.!?'()/;-]+")


def dump(document: Any) -> str:
    """Text of several lines is written as a block, and a tuple on one line."""
    writer, stream = YAML(), io.StringIO()
    writer.width = UNLIMITED_WIDTH
    writer.indent(mapping=INDENT, sequence=2 * INDENT, offset=INDENT)
    writer.dump(_with_styles(document), stream)
    return stream.getvalue()


def splice(text: str, changes: Iterable[tuple[Scalar, str]], *, blocks: bool) -> str:
    """With `blocks`, values are written as a person would. That is not valid everywhere, so read the result back."""
    newline = "\r\n" if "\r\n" in text else "\n"
    pieces, done = [], 0
    by_span = {old.span: (old, new) for old, new in changes}
    for span in sorted(by_span):
        old, new = by_span[span]
        start = span[0]
        end, comment = _end_and_comment(text, old)
        line = text[text.rfind("\n", 0, start) + 1 : start]
        indent = len(line) - len(line.lstrip(" -")) + INDENT
        first, *rest = _styled(new, old.style, indent) if blocks else [_quoted(new)]
        pieces += [text[done:start], newline.join([first + comment, *rest])]
        done = end
    return "".join([*pieces, text[done:]])


def _end_and_comment(text: str, value: Scalar) -> tuple[int, str]:
    """Where the text to replace ends, and the comment in it, which stays on the new value's first line."""
    start, end = value.span
    written = text[start:end]
    if value.style in ("|", ">") and not written.startswith("*"):
        comment = _COMMENT.search(written.partition("\n")[0])
        # A block's span runs over the blank lines after it, which stay.
        words = written.rstrip()
        rest_of_line = re.split(r"[\r\n]", written[len(words) :], maxsplit=1)[0]
        return start + len(words) + len(rest_of_line), comment[0] if comment else ""
    comment = _COMMENT.match(text, end)
    return (comment.end(), comment[0]) if comment else (end, "")


def _with_styles(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _with_styles(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = CommentedSeq(map(_with_styles, value))
        if isinstance(value, tuple):
            items.fa.set_flow_style()
        return items
    if isinstance(value, str) and _fits_a_block(value):
        return LiteralScalarString(value)
    if isinstance(value, str) and not re.fullmatch(r"\w+", value) and not _PLAIN.fullmatch(value):
        return DoubleQuotedScalarString(value)
    return value


def _fits_a_block(text: str) -> bool:
    """Whether the text has several lines, and reads back the same after `|`."""
    return "\n" in text and not text[0].isspace() and not text.endswith("\n\n") and not _UNPRINTABLE.search(text)


def _quoted(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(text, ensure_ascii=False))


def _styled(text: str, style: str, indent: int) -> list[str]:
    if _fits_a_block(text):
        lines = text.removesuffix("\n").split("\n")
        return ["|" if text.endswith("\n") else "|-", *(" " * indent + line if line else "" for line in lines)]
    return [text if not style and _PLAIN.fullmatch(text) else _quoted(text)]
