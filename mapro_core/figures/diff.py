"""What changed between two prompts, word by word, as HTML that needs no style sheet."""

import re
from difflib import SequenceMatcher
from html import escape
from itertools import pairwise

DELETED = '<del style="background:rgb(225 75 65/.2);border-radius:3px;margin-right:2px">{}</del>'
INSERTED = '<ins style="background:rgb(0 158 115/.22);border-radius:3px;text-underline-offset:3px">{}</ins>'
LEAST_SHARED = 3
"""Fewer words than this between two changes are shared by chance, and read better as part of one change."""

Piece = tuple[list[str], list[str]]


def word_diff(before: str, after: str, context: int | None = None) -> str:
    """All text is escaped. With `context`, only that many unchanged words stay on each side of a change."""
    pieces = _pieces(_tokens(before), _tokens(after))
    parts = []
    for place, (old, new) in enumerate(pieces):
        if old != new:
            parts += [_marked(DELETED, old), _marked(INSERTED, new)]
        elif context is None:
            parts.append(escape("".join(old)))
        else:
            head, tail = (2 * context * kept for kept in (place > 0 or len(pieces) == 1, place < len(pieces) - 1))
            cut = len(old) > head + tail + 4
            parts.append(escape("".join([*old[:head], " … ", *old[len(old) - tail :]] if cut else old)))
    return "".join(parts)


def _marked(form: str, tokens: list[str]) -> str:
    """The gap before a sentence that is added or deleted is left unmarked."""
    gap = tokens[0] if tokens[1:] and tokens[0].isspace() else ""
    return gap + form.format(escape("".join(tokens).removeprefix(gap))) if tokens else ""


def _tokens(text: str) -> list[str]:
    """Words and the gaps between them."""
    return re.findall(r"\S+|\s+", text)


def _alike(old: list[str], new: list[str]) -> int:
    return next((place for place, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))


def _keys(tokens: list[str]) -> list[str]:
    """A gap is known by the word before it, so that it does not match every other gap."""
    return [last + token if token.isspace() else token for last, token in pairwise(["", *tokens])]


def _pieces(old: list[str], new: list[str]) -> list[Piece]:
    """Stretches that are by turns the same and different. The shared ends are set aside first, which is most of it."""
    head = _alike(old, new)
    tail = _alike(old[head:][::-1], new[head:][::-1])
    a, b = old[head : len(old) - tail], new[head : len(new) - tail]
    pieces, i, j = [(old[:head], new[:head])], 0, 0
    for x, y, size in SequenceMatcher(None, _keys(a), _keys(b)).get_matching_blocks():
        if size >= 2 * LEAST_SHARED or not size:
            pieces += [(a[i:x], b[j:y]), (a[x : x + size], b[y : y + size])]
            i, j = x + size, y + size
    pieces.append((old[len(old) - tail :], new[len(new) - tail :]))
    return [piece for piece in pieces if any(piece)]
