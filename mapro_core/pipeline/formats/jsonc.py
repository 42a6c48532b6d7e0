"""JSON with comments and trailing commas, in which CrewAI writes a new crew."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from mapro_core.document import load

_STRING = r'"(?:[^"\\]|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(?P<drop>//[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z))")
_TRAILING_COMMA = re.compile(rf"{_STRING}|(?P<drop>,(?=\s*+[\]}}]))")
_DESCRIPTION = re.compile(rf'(?P<key>"\s*+description\s*+"\s*+:\s*+)(?P<value>{_STRING})|{_STRING}', re.IGNORECASE)


def load_jsonc(text: str) -> Any:
    return load(_as_json(text), as_json=True)


def with_descriptions(text: str, changes: Mapping[str, str], descriptions: Callable[[Any], Mapping[str, str]]) -> str:
    """Replace some descriptions and keep every other character. `descriptions` picks them from a document, by name."""

    def position(match: re.Match[str]) -> str:
        return f'{match["key"]}"{match.start("value")} {match.end("value")}"' if match["value"] else match[0]

    # In a copy, each description is replaced by its position, which is then picked in its stead.
    positions = descriptions(load_jsonc(_DESCRIPTION.sub(position, _as_json(text))))
    spans = {tuple(map(int, positions[name].split())): new for name, new in changes.items()}
    for (start, end), new in sorted(spans.items(), reverse=True):
        text = text[:start] + json.dumps(new, ensure_ascii=False) + text[end:]
    return text


def _as_json(text: str) -> str:
    """Spaces stand for what JSON does not allow, so that lines and columns stay as they are."""

    def blanked(match: re.Match[str]) -> str:
        return re.sub(r"[^\n]", " ", match[0]) if match["drop"] else match[0]

    return _TRAILING_COMMA.sub(blanked, _COMMENT.sub(blanked, text))
