r"""Placeholders and protected text in prompts and inputs.

`{name}`, `{{name}}` and `{{ name }}` are placeholders, and a backslash before one, as in `\{name}`, makes it text.
"""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from unicodedata import normalize

OWN_PROMPT = "own_prompt"
"""Where the prompt goes in the input of an agent that has a fixed system message."""

_BRACED = re.compile(
    r"(?:\\\{|\{)"  # With an optional backslash in its place, the search would stop at every character.
    r"(?:\{[^\S\n]*+(?P<double>[^{}\s|]++)(?P<filter>[^\S\n]*+\|[^{}\n]*+)?[^\S\n]*+\}\}|(?P<single>[^{}\s]+)\})"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n\s*")
_KEEP_TAG = re.compile(r"</?keep>")


def placeholders(text: str) -> frozenset[str]:
    """The names that `fill` will ask for."""
    found = _BRACED.finditer(without_tags(text))
    return frozenset(
        name for match in found if (name := _name_in(match)) and not (_is_escaped(match) or match["filter"])
    )


def filtered(text: str, names: Collection[str]) -> list[str]:
    """Where one of the names has a filter, as in {{ topic | upper }}, which only a template engine could fill."""
    found = _BRACED.finditer(without_tags(text))
    return [match[0] for match in found if match["filter"] and not _is_escaped(match) and _name_in(match) in names]


def fill(text: str, values: Mapping[str, str]) -> str:
    """The text as it is sent: no <keep> tags, and placeholders filled in one pass, so values are never scanned."""

    def value(match: re.Match[str]) -> str:
        if not (name := _name_in(match)):
            return match[0]
        if _is_escaped(match) or match["filter"]:
            return match[0].removeprefix("\\")
        # A new run has a value for each name. One stored when {{ name }} was plain text may not.
        return values.get(name, match[0])

    return _BRACED.sub(value, without_tags(text))


def literal(text: str) -> str:
    """The text written so that `fill` finds no placeholder in it."""
    return _BRACED.sub(lambda match: f"\\{match[0]}" if _name_in(match) else match[0], without_tags(text))


@lru_cache(maxsize=4096)
def placeholder_name(name: str) -> str:
    """How a column or an agent is spelled between braces: "Review text" is {Review_text}, and "2" is {_2}."""
    signs = (sign if _is_name(f"_{sign}") else " " for sign in normalize("NFC", name))
    spelled = normalize("NFC", re.sub(" +", "_", "".join(signs)))
    return spelled if _is_name(spelled) else f"_{spelled}"


def rename_placeholder(text: str, old: str, new: str) -> str:
    def renamed(match: re.Match[str]) -> str:
        is_old = not _is_escaped(match) and _name_in(match) == old
        return match[0].replace(match["double"] or match["single"], new) if is_old else match[0]

    return _BRACED.sub(renamed, text)


def protected(text: str) -> tuple[str, ...]:
    """The passages between <keep> tags, which no mutation may touch."""
    return tuple(part.partition("</keep>")[0] for part in text.split("<keep>")[1:] if "</keep>" in part)


def passages(text: str) -> list[str]:
    """What a person can choose to protect, in order: each protected passage, and each sentence outside those."""
    found = []
    for index, piece in enumerate(_KEEP_TAG.split(text)):
        is_protected = index % 2 == 1
        found += [piece] if is_protected else _SENTENCE_END.split(piece.strip())
    return [passage for passage in found if passage]


def protecting(text: str, chosen: Collection[str]) -> str:
    """The text with <keep> tags around the chosen `passages`, and around nothing else."""
    rest, pieces = without_tags(text), []
    for passage in passages(text):
        before, _, rest = rest.partition(passage)
        pieces += [before, f"<keep>{passage}</keep>" if passage in chosen else passage]
    return "".join([*pieces, rest])


def without_tags(text: str) -> str:
    return _KEEP_TAG.sub("", text)


def tags_are_paired(text: str) -> bool:
    tags = _KEEP_TAG.findall(text)
    return tags == ["<keep>", "</keep>"] * (len(tags) // 2)


def _is_escaped(match: re.Match[str]) -> bool:
    return match[0].startswith("\\")


def _name_in(match: re.Match[str]) -> str | None:
    name = normalize("NFC", match["double"] or match["single"])
    if match["double"] and "." in name and all(map(_is_name, name.split("."))):
        return placeholder_name(name)  # A nested column, such as {{ vars.topic }}.
    return name if _is_name(name) else None


def _is_name(text: str) -> bool:
    """A word in any script that starts with a letter or underscore. It may hold hyphens."""
    return text.replace("-", "0").isidentifier()
