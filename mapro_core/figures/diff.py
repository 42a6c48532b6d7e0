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
FEWEST_LEFT_OUT = 2  # Dots would take as much room as so few words.
TOKENS_A_WORD = 2  # the word, and the gap after it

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
            follows_change, precedes_change = place > 0, place < len(pieces) - 1
            head = context if follows_change or len(pieces) == 1 else 0
            parts.append(escape(_abridged(old, head, context if precedes_change else 0)))
    return "".join(parts)


@lru_cache(maxsize=1024)  # Every click draws the same cards again.
def change_in_place(before: str, after: str) -> str:
    """The changed lines under their heading, each with a little of the lines beside it. All text is escaped."""
    old, new = before.splitlines(), after.splitlines()
    matcher = SequenceMatcher(None, unnumbered(before).splitlines(), unnumbered(after).splitlines(), autojunk=False)
    lines, shown_to = [], 0
    for group in matcher.get_grouped_opcodes(1):
        _, _, _, first_shown, _ = group[0]
        lines += _what_was_skipped(new[shown_to:first_shown])
        for place, (kind, old_start, old_end, new_start, new_end) in enumerate(group):
            old_lines, new_lines = old[old_start:old_end], new[new_start:new_end]
            if kind == "equal":
                lines += [_beside(line, is_above=place == 0) for line in new_lines]
            else:
                lines.append(word_diff("\n".join(old_lines), "\n".join(new_lines), CONTEXT_WORDS))
            shown_to = new_end
    return "\n".join(lines).strip("\n") if lines else word_diff(before, after, CONTEXT_WORDS)


def changes_as_text(before: str, after: str) -> str:
    """What goes, after a minus sign, and what comes, after a plus sign."""
    changes = difference(unnumbered(before) + "\n", unnumbered(after) + "\n")
    signed = (pair for change in changes for pair in (("\N{MINUS SIGN}", change.old), ("+", change.new)))
    return "\n".join(f"{sign} {text.strip()}" for sign, text in signed if text.strip()) or "Only spacing or numbering."


def unnumbered(text: str) -> str:
    """A new item renumbers the rest of its list, which is no change worth showing."""
    return _LIST_NUMBER.sub("", text)


def _abridged(tokens: list[str], first_words: int, last_words: int) -> str:
    head, tail = TOKENS_A_WORD * first_words, TOKENS_A_WORD * last_words
    if len(tokens) <= head + tail + TOKENS_A_WORD * FEWEST_LEFT_OUT:
        return "".join(tokens)
    return "".join([*tokens[:head], " … ", *tokens[len(tokens) - tail :]])


def _what_was_skipped(lines: list[str]) -> list[str]:
    """The last heading among lines that are left out, or else a sign that some are."""
    if heading := next((line for line in reversed(lines) if _HEADING.match(line)), None):
        return [f"<small><b>{escape(heading)}</b> …</small>"]
    return ["<small>…</small>"] if any(lines) else []


def _beside(line: str, is_above: bool) -> str:
    """The end of a line that is nearest to the change."""
    tokens, kept = _tokens(line), TOKENS_A_WORD * CONTEXT_WORDS
    if len(tokens) > kept:
        line = "".join(["…", *tokens[-kept:]] if is_above else [*tokens[:kept], "…"])
    return f"<small>{escape(line)}</small>" if line else ""


def _marked(form: str, tokens: list[str]) -> str:
    """The gap before a sentence that is added or deleted is left unmarked."""
    if not tokens:
        return ""
    gap = tokens[0] if len(tokens) > 1 and tokens[0].isspace() else ""
    return gap + form.format(escape("".join(tokens).removeprefix(gap)))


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
    old_middle, new_middle = old[head : len(old) - tail], new[head : len(new) - tail]
    pieces, old_done, new_done = [(old[:head], new[:head])], 0, 0
    for old_start, new_start, size in SequenceMatcher(None, _keys(old_middle), _keys(new_middle)).get_matching_blocks():
        is_last = size == 0  # difflib ends its list with an empty block.
        if size >= TOKENS_A_WORD * LEAST_SHARED or is_last:
            pieces.append((old_middle[old_done:old_start], new_middle[new_done:new_start]))
            old_done, new_done = old_start + size, new_start + size
            pieces.append((old_middle[old_start:old_done], new_middle[new_start:new_done]))
    pieces.append((old[len(old) - tail :], new[len(new) - tail :]))
    return [piece for piece in pieces if any(piece)]
