"""What changed between two prompts, word by word, as HTML that needs no style sheet."""

import re
from difflib import SequenceMatcher
from functools import lru_cache
from html import escape
from itertools import pairwise

from mapro_core.search.prompts.replacements import difference

DELETED = '<del style="background:rgb(225 75 65/.2);border-radius:3px;margin-right:2px">{}</del>'
INSERTED = '<ins style="background:rgb(0 158 115/.22);border-radius:3px;text-underline-offset:3px">{}</ins>'
LEAST_SHARED = 3
"""Fewer words than this between two changes are shared by chance, and read better as part of one change."""
CONTEXT_WORDS = 12

_LIST_NUMBER = re.compile(r"^[ \t]*\d+[.)] ", re.MULTILINE)
_HEADING = re.compile(r"#{1,6} |\*\*[^*]+\*\*:?\s*$|[A-Z][A-Z /&-]{2,40}:?\s*$")
_UNSPACED = "\u3000-\u9fff"  # Chinese and Japanese put no gaps between words, so each character counts as one.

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


@lru_cache(maxsize=1024)  # Every click draws the same cards again.
def change_in_place(before: str, after: str) -> str:
    """The changed lines under their heading, each with a little of the lines beside it. All text is escaped."""
    old, new = before.splitlines(), after.splitlines()
    matcher = SequenceMatcher(None, unnumbered(before).splitlines(), unnumbered(after).splitlines(), autojunk=False)
    lines, shown_to = [], 0
    for group in matcher.get_grouped_opcodes(1):
        skipped = new[shown_to : group[0][3]]
        lines += _what_was_skipped(skipped)
        for place, (kind, a, b, c, d) in enumerate(group):
            if kind == "equal":
                lines += [_beside(line, is_above=place == 0) for line in new[c:d]]
            else:
                lines.append(word_diff("\n".join(old[a:b]), "\n".join(new[c:d]), CONTEXT_WORDS))
        shown_to = group[-1][4]
    return "\n".join(lines).strip("\n") if lines else word_diff(before, after, CONTEXT_WORDS)


def changes_as_text(before: str, after: str) -> str:
    """What goes, after a minus sign, and what comes, after a plus sign."""
    changes = difference(unnumbered(before) + "\n", unnumbered(after) + "\n")
    signed = (pair for change in changes for pair in (("\N{MINUS SIGN}", change.old), ("+", change.new)))
    return "\n".join(f"{sign} {text.strip()}" for sign, text in signed if text.strip()) or "Only spacing or numbering."


def unnumbered(text: str) -> str:
    """A new item renumbers the rest of its list, which is no change worth showing."""
    return _LIST_NUMBER.sub("", text)


def _what_was_skipped(lines: list[str]) -> list[str]:
    """The last heading among lines that are left out, or else a sign that some are."""
    if heading := next((line for line in reversed(lines) if _HEADING.match(line)), None):
        return [f"<small><b>{escape(heading)}</b> …</small>"]
    return ["<small>…</small>"] if any(lines) else []


def _beside(line: str, is_above: bool) -> str:
    """The end of a line that is nearest to the change."""
    tokens, kept = _tokens(line), 2 * CONTEXT_WORDS
    if len(tokens) > kept:
        line = "".join(["…", *tokens[-kept:]] if is_above else [*tokens[:kept], "…"])
    return f"<small>{escape(line)}</small>" if line else ""


def _marked(form: str, tokens: list[str]) -> str:
    """The gap before a sentence that is added or deleted is left unmarked."""
    gap = tokens[0] if tokens[1:] and tokens[0].isspace() else ""
    return gap + form.format(escape("".join(tokens).removeprefix(gap))) if tokens else ""


def _tokens(text: str) -> list[str]:
    """Words and the gaps between them."""
    return re.findall(rf"[^\s{_UNSPACED}]+|\s+|\S", text)


def shared_start(old: list[str], new: list[str]) -> int:
    return next((place for place, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))


def _keys(tokens: list[str]) -> list[str]:
    """A gap is known by the word before it, so that it does not match every other gap."""
    return [last + token if token.isspace() else token for last, token in pairwise(["", *tokens])]


def _pieces(old: list[str], new: list[str]) -> list[Piece]:
    """Stretches that are by turns the same and different. The shared ends are set aside first, which is most of it."""
    head = shared_start(old, new)
    tail = shared_start(old[head:][::-1], new[head:][::-1])
    a, b = old[head : len(old) - tail], new[head : len(new) - tail]
    pieces, i, j = [(old[:head], new[:head])], 0, 0
    for x, y, size in SequenceMatcher(None, _keys(a), _keys(b)).get_matching_blocks():
        if size >= 2 * LEAST_SHARED or not size:
            pieces += [(a[i:x], b[j:y]), (a[x : x + size], b[y : y + size])]
            i, j = x + size, y + size
    pieces.append((old[len(old) - tail :], new[len(new) - tail :]))
    return [piece for piece in pieces if any(piece)]
