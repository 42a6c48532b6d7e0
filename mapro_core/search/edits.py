"""Sentence-level edits of a prompt. Whatever an edit does not name stays byte for byte."""

import re

from mapro_core.search.records import Edit

_SENTENCE = re.compile(r"""\S.*?(?:(?<!\be\.g)(?<!\bi\.e)(?<!^\d)[.!?]+["')\]]*(?=\s)|(?=[^\S\n]*$))""", re.MULTILINE)
_WORD = re.compile(r"\w+")


def sentences(text: str) -> list[str]:
    """The text's sentences. A line break always ends one."""
    return _SENTENCE.findall(text)


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def apply(text: str, edit: Edit) -> str:
    """The edited text; unchanged if the edit names a sentence that is not there."""
    if edit.kind == "rewrite":
        return edit.new
    if edit.kind == "add":
        return _append(text, edit.new)
    if not (span := _find(text, edit.old)):
        return text
    before, after = text[: span[0]], text[span[1] :]
    if edit.kind == "replace":
        return before + edit.new + after
    rest = _close_gap(before, after)
    if edit.kind == "delete":
        return rest
    if not (anchor := _find(rest, edit.new)):
        return _append(rest, edit.old)
    on_own_line = rest[: anchor[0]].endswith("\n") or rest[anchor[1] :].startswith("\n")
    return rest[: anchor[0]] + edit.old + ("\n" if on_own_line else " ") + rest[anchor[0] :]


def difference(before: str, after: str) -> Edit:
    """The edit that a person made by typing: one of a single sentence if it is that small, else a rewrite."""
    old, new = sentences(before), sentences(after)
    shared = next((i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
    old_part, new_part = "".join(old[shared : shared + 1]), "".join(new[shared : shared + 1])
    guesses = (
        Edit("add", new=" ".join(new[shared:])),
        Edit("delete", old_part),
        Edit("replace", old_part, new_part),
    )
    return next((edit for edit in guesses if apply(before, edit).split() == after.split()), Edit("rewrite", new=after))


def _find(text: str, sentence: str) -> tuple[int, int] | None:
    return next((found.span() for found in _SENTENCE.finditer(text) if found.group() == sentence), None)


def _append(text: str, sentence: str) -> str:
    body = text.rstrip()
    if not body:
        return sentence
    runs_on = "\n" not in body and body[-1] in ".!?"
    return body + (" " if runs_on else "\n") + sentence + text[len(body) :]


def _close_gap(before: str, after: str) -> str:
    """Join what stood around a sentence, keeping the stronger of the two breaks."""
    left, right = before.rstrip(), after.lstrip()
    if not right:
        return left + after
    if not left:
        return before + right
    gaps = before[len(left) :], after[: len(after) - len(right)]
    return left + max(gaps, key=lambda gap: gap.count("\n")) + right
