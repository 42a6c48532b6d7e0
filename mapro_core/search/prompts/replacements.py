"""Replacements of exact places in a text. Whatever they do not name stays byte for byte."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import accumulate, pairwise
from typing import Literal

Put = Literal["below", "above", "after", "instead"]

_TOKEN = re.compile(r"\w+|\W")
_ITEM = re.compile(r"([ \t]*)(?:\d+[.)]|[-*+]) ")
_LINE = re.compile(r".*\n")
_LIST_NUMBER = re.compile(r"^\s*\d+[.)] ", re.MULTILINE)


class AnchorError(Exception):
    """The edit names no one place in the text. The message is for whoever wrote the edit."""


@dataclass(frozen=True)
class Replacement:
    """`old` stands at `start` in the text that is changed. It is empty where `new` is only inserted."""

    start: int
    old: str
    new: str

    @property
    def end(self) -> int:
        return self.start + len(self.old)

    @property
    def starts_line(self) -> bool:
        return self.new.startswith(("\r", "\n"))


def anchored(text: str, find: str, put: Put, new: str, through: str = "") -> Replacement:
    """Put `new` on a line of its own below or above the line that holds `find`, right after `find`, or in its place.

    With `through`, what is found runs on to the end of those words.
    """
    line_break = "\r\n" if "\r\n" in text else "\n"
    if "\n" not in text.replace("\r\n", ""):  # A model writes plain line breaks, whatever it was shown.
        find, through, new = (re.sub(r"\r?\n", line_break, part) for part in (find, through, new))
    start = _only_place(text, find)
    if through.strip():
        find = text[start : max(start + len(find), start + _only_place(text[start:], through) + len(through))]
    end = start + len(find)
    if put == "below":
        added = new.strip("\r\n")
        return Replacement(_item_end(text, start + len(find.rstrip()), added), "", line_break + added)
    if put == "above":
        first = end - len(find.lstrip())
        return Replacement(text.rfind("\n", 0, first) + 1, "", new.strip("\r\n") + line_break)
    if put == "after":
        runs_together = new[:1].isalnum() and find[-1].isascii() and not find[-1].isspace()
        return Replacement(end, "", f" {new}" if runs_together else new)
    is_whole_line = (start == 0 or text[start - 1] == "\n") and text.startswith(line_break, end)
    if not new and is_whole_line:
        return Replacement(start, find + line_break, "")
    return narrowed(Replacement(start, find, new))


def line_end(text: str, place: int) -> int:
    found = re.compile(r"\r?\n").search(text, place)
    return found.start() if found else len(text)


def narrowed(replacement: Replacement) -> Replacement:
    """Without the words at either end that stay, so that two additions at one anchor can be combined."""
    old, new = _TOKEN.findall(replacement.old), _TOKEN.findall(replacement.new)
    head = _shared_length(old, new)
    tail = _shared_length(old[head:][::-1], new[head:][::-1])
    start = replacement.start + len("".join(old[:head]))
    return Replacement(start, "".join(old[head : len(old) - tail]), "".join(new[head : len(new) - tail]))


def in_order(replacements: Iterable[Replacement]) -> tuple[Replacement, ...]:
    """Those that change something, from the top of the text down."""
    ordered = sorted((r for r in replacements if r.old != r.new), key=lambda r: (r.start, r.end, r.starts_line))
    for first, second in pairwise(ordered):
        if second.start < first.end:
            raise AnchorError(f"two of its edits overlap at “{first.old[:60]}”")
    return tuple(ordered)


def apply(text: str, replacements: Sequence[Replacement]) -> str:
    for replacement in reversed(replacements):
        text = text[: replacement.start] + replacement.new + text[replacement.end :]
    return text


def difference(before: str, after: str) -> tuple[Replacement, ...]:
    """The replacements that turn one text into the other."""
    old, new = _LINE.findall(before + "\n"), _LINE.findall(after + "\n")
    starts = [0, *accumulate(map(len, old))]

    def within_text(found: Replacement) -> Replacement:
        """The last line has no break of its own, so lines added or removed at the end take the break before them."""
        if found.end <= len(before):
            return found
        return Replacement(found.start - 1, f"\n{found.old}"[:-1], f"\n{found.new}"[:-1])

    changes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    lines = (Replacement(starts[a], "".join(old[a:b]), "".join(new[c:d])) for _, a, b, c, d in changes)
    return in_order(within_text(_narrowed_lines(line)) for line in lines if line.old != line.new)


def _narrowed_lines(lines: Replacement) -> Replacement:
    if not (lines.old and lines.new):
        return lines
    return narrowed(Replacement(lines.start, lines.old[:-1], lines.new[:-1]))


def wording(replacements: Iterable[Replacement]) -> tuple[tuple[str, str], ...]:
    """What the replacements change, whatever their place, spacing, letter case and list numbers."""

    def plain(text: str) -> str:
        return " ".join(_LIST_NUMBER.sub(" ", text).casefold().split())

    exact = tuple((r.old, r.new) for r in replacements)
    loose = tuple((plain(old), plain(new)) for old, new in exact)
    return loose if any(old != new for old, new in loose) else exact


def _item_end(text: str, place: int, added: str) -> int:
    """A list item may run on over indented lines, and a new item must not take those from it."""
    if not (item := _ITEM.match(added)):
        return line_end(text, place)
    deeper = re.compile(rf"(?:\r?\n{item[1]}[ \t]+\S[^\r\n]*)*").match(text, line_end(text, place))
    return deeper.end() if deeper else line_end(text, place)


def _only_place(text: str, find: str) -> int:
    if not find.strip():
        raise AnchorError("`find` is empty")
    start = text.find(find)
    if start < 0:
        raise AnchorError(f"“{find[:80]}” is not in the prompt, letter for letter")
    if text.find(find, start + 1) >= 0:
        raise AnchorError(f"“{find[:80]}” is in the prompt more than once, so quote more of it")
    return start


def _shared_length(first: Sequence[str], second: Sequence[str]) -> int:
    differing = (place for place, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))
