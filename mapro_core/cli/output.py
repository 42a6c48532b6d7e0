"""Results on standard output, and progress on standard error."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from mapro_core.errors import InputError

ROWS_SHOWN = 10
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def show(*lines: str) -> None:
    print(_inert("\n".join(lines)))


def tell(*lines: str) -> None:
    for line in lines:
        print(_inert(line), file=sys.stderr, flush=True)


def show_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def show_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    show(*("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines))


def write_file(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from error
    tell(f"Wrote {path}")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def spent(calls: int, cost: float) -> str:
    return counted(calls, "call") + (f", ${cost:.{2 if cost >= 0.1 else 4}f}" if cost else "")


def brief(text: str, width: int = 70) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else f"{line[: width - 3]}..."


def _inert(text: str) -> str:
    """A model's or a file's text must not be able to drive the terminal."""
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text)
