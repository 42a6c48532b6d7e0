r"""Placeholders and protected text in prompts and inputs.

`{name}` and `{{name}}` are placeholders, and a backslash before one, as in `\{name}`, makes it text.
"""

import re
from collections.abc import Mapping

_NAME = r"[^\W\d][\w-]*"
_PLACEHOLDER = re.compile(rf"(?P<escape>\\)?(?P<whole>\{{\{{(?P<double>{_NAME})\}}\}}|\{{(?P<single>{_NAME})\}})")
_KEEP_TAG = re.compile(r"</?keep>")


def placeholders(text: str) -> frozenset[str]:
    """The names that `fill` will ask for."""
    found = _PLACEHOLDER.finditer(without_tags(text))
    return frozenset(match["double"] or match["single"] for match in found if not match["escape"])


def fill(text: str, values: Mapping[str, str]) -> str:
    """The text as it is sent: no <keep> tags, and placeholders filled in one pass, so values are never scanned."""

    def value(match: re.Match[str]) -> str:
        return match["whole"] if match["escape"] else values[match["double"] or match["single"]]

    return _PLACEHOLDER.sub(value, without_tags(text))


def placeholder_name(name: str) -> str:
    """How a column or an agent is spelled between braces: "Review text" is {Review_text}, and "2" is {_2}."""
    spelled = re.sub(r"[^\w-]+", "_", name)
    return spelled if re.fullmatch(_NAME, spelled) else f"_{spelled}"


def rename_placeholder(text: str, old: str, new: str) -> str:
    def renamed(match: re.Match[str]) -> str:
        is_old = not match["escape"] and old in (match["double"], match["single"])
        return match[0].replace(old, new) if is_old else match[0]

    return _PLACEHOLDER.sub(renamed, text)


def protected(text: str) -> tuple[str, ...]:
    """The passages between <keep> tags, which no mutation may touch."""
    return tuple(part.partition("</keep>")[0] for part in text.split("<keep>")[1:] if "</keep>" in part)


def without_tags(text: str) -> str:
    return _KEEP_TAG.sub("", text)


def tags_are_paired(text: str) -> bool:
    tags = _KEEP_TAG.findall(text)
    return tags == ["<keep>", "</keep>"] * (len(tags) // 2)
