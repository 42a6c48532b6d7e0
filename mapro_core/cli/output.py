"""Results on standard output, and progress on standard error."""

import json
import logging
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TextIO

from mapro_core.errors import MaproError
from mapro_core.wording import counted, dollars_text

ROWS_SHOWN = 10
# Control characters but for tab and newline, and those that override the direction of text.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202d\u202e]")
_RESULTS: ContextVar[TextIO] = ContextVar("results")


class ClosedPipeError(Exception):
    """Whatever read the standard output has stopped, as `head` does."""


class NewsHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())


@contextmanager
def only_results_on_stdout() -> Iterator[None]:
    """What the user's tools, executor or metric print goes to standard error, so that --json stays JSON."""
    token = _RESULTS.set(sys.stdout)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        _RESULTS.reset(token)


def show(*lines: str) -> None:
    _print((inert("\n".join(lines)) + "\n").encode(errors="backslashreplace"))


def show_file(text: str) -> None:
    """Exactly as it is, unless it goes to a terminal."""
    is_terminal = _RESULTS.get(sys.stdout).isatty()
    _print((inert(text.replace("\r\n", "\n")) if is_terminal else text).encode(errors="backslashreplace"))


def tell(*lines: str) -> None:
    """Paid work goes on when its progress cannot be shown."""
    try:
        for line in lines:
            print(inert(line), file=sys.stderr, flush=True)
    except OSError:
        _discard(sys.stderr)


def show_json(value: object) -> None:
    show(json.dumps(value, indent=2, allow_nan=False))


def show_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    show(*("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines))


def write_files(contents: Mapping[Path, bytes], force: bool) -> None:
    from mapro_core.runs.files import writing

    writing.write_files(contents, force=force)
    tell(*(f"Wrote {path}" for path in contents))


def check_writable(*paths: Path | None, force: bool) -> None:
    """Refuse a name that is taken before the work, and not after it."""
    from mapro_core.runs.files import writing

    writing.check_writable(filter(None, paths), force=force)


def spent(calls: int, cost: float) -> str:
    return counted(calls, "call") + (f", {dollars_text(cost)}" if cost else "")


def brief(text: str, width: int = 70) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else f"{line[: width - 3]}..."


def inert(text: str) -> str:
    """A model's or a file's text must not be able to drive the terminal."""
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text)


def _print(content: bytes) -> None:
    stream = _RESULTS.get(sys.stdout)
    try:
        stream.flush()
        stream.buffer.write(content)
        stream.buffer.flush()
    except OSError as error:
        _discard(stream)
        if isinstance(error, BrokenPipeError):
            raise ClosedPipeError from None
        raise MaproError(f"The output could not be written: {error.strerror}. Send it somewhere else.") from None


def _discard(stream: TextIO) -> None:
    """Python flushes the stream again as it exits, which would print the same failure."""
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
