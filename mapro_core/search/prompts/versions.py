"""Every version of one prompt in one list of pieces, so that any mutations can be combined or taken out exactly.

Each piece of text knows the mutation that added it and those that removed it, as in the interleaved deltas of SCCS.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from mapro_core.search.prompts.replacements import Replacement

_ITEM_NUMBER = re.compile(r"(^|\n)([ \t]*)(\d+)(?=[.)] )")
_LAST_PARAGRAPH = re.compile(r"\n[ \t\r]*\n")


@dataclass(frozen=True)
class Piece:
    """The starting text has no `added_by`. One that `is_number` numbers a list item that was added."""

    text: str
    added_by: int | None = None
    removed_by: frozenset[int] = frozenset()
    is_number: bool = False

    def shows(self, held: Collection[int]) -> bool:
        return (self.added_by is None or self.added_by in held) and self.removed_by.isdisjoint(held)


class Versions:
    """Mutations are known by number, and are added oldest first.

    A mutation `needs` those whose text it changes, and `clashes` with those that change the same place unseen by it.
    """

    def __init__(self, text: str) -> None:
        self._pieces = [Piece(text)]
        self.needs: dict[int, set[int]] = {}
        self.clashes: dict[int, set[int]] = {}

    def add(self, mutation: int, seen: Collection[int], replacements: Sequence[Replacement], renumber: bool) -> None:
        """`replacements` are on the text that holds the `seen` mutations."""
        self.needs[mutation], self.clashes[mutation] = set(), set()
        for replacement in replacements:
            first, last = self._cut(seen, replacement.start), self._cut(seen, replacement.end)
            shown = [place for place in range(first, last) if self._pieces[place].shows(seen)]
            if shown:
                self._remove(mutation, seen, range(shown[0], shown[-1] + 1))
                last = shown[-1] + 1
            else:
                self._note_neighbours(mutation, seen, last)
                if not replacement.starts_line:
                    last = self._before_unseen_lines(seen, last)
            if replacement.new:
                self._pieces[last:last] = _pieces_of(replacement.new, mutation, renumber)

    def copy(self) -> "Versions":
        other = Versions("")
        other._pieces, other.needs, other.clashes = list(self._pieces), dict(self.needs), dict(self.clashes)
        return other

    def text(self, held: Collection[int]) -> str:
        return "".join(self._shown(held))

    def kept(self, held: Collection[int]) -> int:
        """How many characters of the starting text still stand."""
        return sum(len(piece.text) for piece in self._pieces if piece.added_by is None and piece.shows(held))

    def combined(self, mutations: Iterable[int]) -> tuple[int, ...]:
        """Those that can be held together. Of two that clash the older stays, and none stays without what it needs."""
        held: set[int] = set()
        for mutation in sorted(set(mutations)):
            if self.needs[mutation] <= held and not self.clashes[mutation] & held:
                held.add(mutation)
        return tuple(sorted(held))

    def added(self, held: Collection[int], by: Collection[int]) -> list[tuple[int, int]]:
        """The spans of the text that these mutations wrote, neighbours joined."""
        spans: list[tuple[int, int]] = []
        end = 0
        for piece, text in zip(self._pieces, self._shown(held), strict=True):
            start, end = end, end + len(text)
            if text and piece.added_by in by:
                spans.append((spans.pop()[0] if spans and spans[-1][1] == start else start, end))
        return spans

    def marked(self, held: Collection[int]) -> list[tuple[str, int | None, bool]]:
        """The text, with what it has lost of the starting text: each stretch, its mutation, and whether that cut it."""
        stretches = []
        for piece, text in zip(self._pieces, self._shown(held), strict=True):
            if text:
                stretches.append((text, piece.added_by, False))
            elif piece.added_by is None and piece.text:
                stretches.append((piece.text, min(piece.removed_by.intersection(held)), True))
        return stretches

    def in_force(self, held: Collection[int]) -> tuple[int, ...]:
        """The mutations that still make a difference. One that was reworded does; one that was deleted does not."""
        showing = {piece.added_by for piece in self._pieces if piece.shows(held) and piece.text.strip()}
        cutting = {mutation for piece in self._pieces if piece.added_by is None for mutation in piece.removed_by}
        added_text = {piece.added_by for piece in self._pieces}
        effective = {mutation for mutation in held if mutation in showing or mutation in cutting}
        for mutation in sorted(held, reverse=True):  # Text that was reworded lives on in its rewording.
            if mutation in effective and mutation in added_text:
                effective |= self.needs[mutation]
        shortening = {mutation for mutation in held if mutation not in added_text and self.needs[mutation] & effective}
        return tuple(sorted(effective | shortening))

    def _shown(self, held: Collection[int]) -> list[str]:
        """Each piece as it reads. An added list item takes the next number, whichever items were left out before it."""
        shown: list[str] = []
        for piece in self._pieces:
            if not piece.shows(held):
                shown.append("")
            else:
                shown.append(_next_number("".join(shown), piece.text) if piece.is_number else piece.text)
        return shown

    def _cut(self, seen: Collection[int], offset: int) -> int:
        """The place of the first piece that shows at or after the offset, splitting one if need be."""
        for place, text in enumerate(self._shown(seen)):
            if offset < len(text):
                if not offset:
                    return place
                piece = replace(self._pieces[place], is_number=False)
                self._pieces[place : place + 1] = replace(piece, text=text[:offset]), replace(piece, text=text[offset:])
                return place + 1
            offset -= len(text)
        return len(self._pieces)

    def _before_unseen_lines(self, seen: Collection[int], place: int) -> int:
        """Words added to the end of a line stay on it, although other mutations have put new lines below it."""
        for earlier in reversed(range(place)):
            piece = self._pieces[earlier]
            if piece.shows(seen):
                break
            if piece.text[:1] in ("\r", "\n") and piece.added_by is not None and piece.added_by not in seen:
                place = earlier
        return place

    def _remove(self, mutation: int, seen: Collection[int], places: range) -> None:
        for place in places:
            piece = self._pieces[place]
            if piece.shows(seen):
                self.clashes[mutation] |= piece.removed_by
                if piece.added_by is not None:
                    self.needs[mutation].add(piece.added_by)
                self._pieces[place] = replace(piece, removed_by=piece.removed_by | {mutation})
            elif piece.added_by is not None and piece.added_by not in seen:
                self.clashes[mutation].add(piece.added_by)

    def _note_neighbours(self, mutation: int, seen: Collection[int], place: int) -> None:
        """An insertion needs the mutation in whose text it lands, and clashes with one that removes both its sides."""
        before = next((piece for piece in reversed(self._pieces[:place]) if piece.shows(seen)), None)
        if before and place < len(self._pieces):
            after = self._pieces[place]
            self.clashes[mutation] |= (before.removed_by & after.removed_by) - {mutation}
            if before.added_by is not None and before.added_by == after.added_by:
                self.needs[mutation].add(before.added_by)


def _pieces_of(text: str, mutation: int, renumber: bool) -> list[Piece]:
    pieces, end = [], 0
    for item in _ITEM_NUMBER.finditer(text) if renumber else ():
        pieces += [Piece(text[end : item.start(3)], mutation), Piece(item[3], mutation, is_number=True)]
        end = item.end(3)
    return [piece for piece in (*pieces, Piece(text[end:], mutation)) if piece.text]


def _next_number(before: str, written: str) -> str:
    """A number that opens a list, or stands in the middle of a line, stays as it was written."""
    above, line_break, indent = before.rpartition("\n")
    if written == "1" or indent.strip() or not line_break:
        return written
    paragraph = _LAST_PARAGRAPH.split(above + line_break)[-1]
    numbers = [item[3] for item in _ITEM_NUMBER.finditer(paragraph) if item[2] == indent]
    return str(int(numbers[-1]) + 1) if numbers else written
