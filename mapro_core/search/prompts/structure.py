"""The structure of a prompt that an edit must leave whole, and where a rule belongs in it."""

import json
import re
from itertools import pairwise

from mapro_core.search.prompts.replacements import Replacement, line_end

_TAG = re.compile(r"<(/?)([^\W\d][\w.-]*)(?:\s[^<>]*)?(?<!/)>")
_INLINE_CODE = re.compile(r"`[^`\n]+`")
_FENCE = re.compile(r"^[ \t]*(?:```|~~~)", re.MULTILINE)
_FENCED = re.compile(r"^[ \t]*(```|~~~)[^\n]*\n(.*?)^[ \t]*\1", re.MULTILINE | re.DOTALL)
_OBJECT_OPENING = re.compile(r'\{\s*"')
_EMPTY_ITEM = re.compile(r"^[ \t]*(?:\d+[.)]|[-*+])[ \t\r]*$", re.MULTILINE)
_NUMBERED = re.compile(r"^\d+(?=[.)] )", re.MULTILINE)
_LIST = re.compile(r"(?:^(?:\d+[.)]|[-*+]) .*(?:\n[ \t]+\S.*)*(?:\n|\Z))+", re.MULTILINE)


def damage(before: str, after: str) -> str | None:
    """What was sound before the edit and is broken after it."""
    was, now = _unmatched_tags(before), _unmatched_tags(after)
    for name in sorted(now):
        if now[name] != was.get(name, (0, 0)) and now[name] != (0, 0) and f"</{name}>" in before + after:
            return f"it leaves the tag <{name}> unbalanced"
    if _has_open_fence(after) and not _has_open_fence(before):
        return "it leaves a code fence open"
    (parsed, broken), (still_parsed, now_broken) = _json_objects(before), _json_objects(after)
    if still_parsed < parsed and (now_broken > broken or _braces(after) != _braces(before)):
        return "it breaks JSON that parsed"
    if len(_EMPTY_ITEM.findall(after)) > len(_EMPTY_ITEM.findall(before)):
        return "it leaves a list item empty"
    if _repeated_numbers(after) > _repeated_numbers(before):
        return "it gives two items of a list the same number, so add it at the end or renumber the rest"
    return None


def at_end_of_list(text: str, added: Replacement) -> Replacement:
    """A numbered item put below one in the middle of a list goes to its end, so that the others keep their numbers."""
    if added.starts_line and not added.old and _NUMBERED.match(added.new.lstrip("\r\n")):
        for found in _LIST.finditer(text):
            end = found.start() + len(found[0].rstrip())
            if found.start() <= added.start < end and _NUMBERED.match(found[0]):
                line_break = "\r\n" if "\r\n" in text else "\n"
                following = int(_NUMBERED.findall(found[0])[-1]) + 1
                item = _NUMBERED.sub(f"{following}", added.new.strip("\r\n"), count=1)
                return Replacement(end, "", line_break + item)
    return added


def place_for_rule(text: str) -> tuple[int, str]:
    """Where a rule goes when nobody chose a place, and what to write before it.

    That is the end of the longest list, or else of the last paragraph before any example or schema.
    """
    fenced = [found.span() for found in _FENCED.finditer(text)]
    lists = [found for found in _LIST.finditer(text) if not any(a <= found.start() < b for a, b in fenced)]
    if lists:
        longest = max(lists, key=lambda found: found[0].rstrip().count("\n"))
        marker = [line for line in longest[0].splitlines() if not line[0].isspace()][-1].split()[0]
        following = f"{int(marker[:-1]) + 1}{marker[-1]}" if marker[0].isdigit() else marker
        return longest.start() + len(longest[0].rstrip()), f"\n{following} "
    body = text.rstrip()
    blocks = [found.start() for pattern in (_FENCE, _OBJECT_OPENING) if (found := pattern.search(body))]
    if blocks:
        paragraph_before = body.rfind("\n\n", 0, len(body[: min(blocks)].rstrip()))
        if paragraph_before > 0:
            return line_end(body, paragraph_before - 1), "\n"
    return len(body), "\n" if "\n" in body else " "


def _has_open_fence(text: str) -> bool:
    return len(_FENCE.findall(text)) % 2 == 1


def _repeated_numbers(text: str) -> int:
    """Markdown lets every item of a list be numbered 1, so that is no repeat."""
    lists = (_NUMBERED.findall(found[0]) for found in _LIST.finditer(text))
    return sum(a == b != "1" for numbers in lists for a, b in pairwise(numbers))


def _unmatched_tags(text: str) -> dict[str, tuple[int, int]]:
    """For each name, the opening and the closing tags that have no partner. A tag in inline code is only named."""
    unmatched: dict[str, tuple[int, int]] = {}
    for slash, name in _TAG.findall(_INLINE_CODE.sub("", text)):
        opening, closing = unmatched.get(name, (0, 0))
        if not slash:
            unmatched[name] = opening + 1, closing
        elif opening:
            unmatched[name] = opening - 1, closing
        else:
            unmatched[name] = opening, closing + 1
    return unmatched


def _json_objects(text: str) -> tuple[int, int]:
    """How many objects parse, and how many that open like one do not."""
    parsed = broken = position = 0
    while opening := _OBJECT_OPENING.search(text, position):
        try:
            position = json.JSONDecoder().raw_decode(text, opening.start())[1]
        except (ValueError, RecursionError):
            broken += 1
            depth, position = 1, opening.end()
            while depth and (brace := re.compile("[{}]").search(text, position)):
                depth, position = depth + (1 if brace[0] == "{" else -1), brace.end()
        else:
            parsed += 1
    return parsed, broken


def _braces(text: str) -> int:
    return text.count("{") - text.count("}")
