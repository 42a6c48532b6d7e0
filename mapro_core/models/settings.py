"""The settings that go with a request: the user's own, and our defaults until a server turns one down."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from mapro_core.models.calls import Request
from mapro_core.models.endpoint import Endpoint

TEMPERATURE = 0.2  # The paper's.
PLAIN_MODELS = ("gpt-3", "gpt-4")  # Hosted models that take a temperature and do not think.
WRITERS = ("blamer", "mutator")  # The roles whose task is not a short one.

_SIGNS = {
    "temperature": r"temperature",
    "effort": r"effort|thinking|reasoning|output_config(?!\.)",
    "schema": r"schema|grammar|response_format|output_config(?!\.effort)|structured output",
    "tools": r"\btools?\b|tool[_ ]choice|function.calling",
    "old limit name": r"max_tokens",
}


@dataclass(frozen=True)
class Settings:
    """`ours` and `theirs` name those that are sent by our default and at the user's wish.

    The old name of OpenAI's output limit is `max_tokens`. Ollama silently ignores the new one.
    """

    temperature: float | None
    effort: str | None
    schema: Mapping[str, Any] | None
    limit: int | None
    ours: frozenset[str]
    theirs: frozenset[str]


def settings_for(endpoint: Endpoint, request: Request, effort: str | None, dropped: Collection[str]) -> Settings:
    theirs: dict[str, Any] = {
        "temperature": request.temperature,
        "effort": request.effort or effort,
        "schema": request.schema if request.role == "agent" else None,
        "tools": request.tools or None,
    }
    theirs = {name: value for name, value in theirs.items() if value is not None}
    defaults = _defaults(endpoint, request).items()
    ours = {name: value for name, value in defaults if value and name not in theirs and name not in dropped}
    sent = ours | theirs
    limit = None if "limit" in dropped else request.max_tokens
    return Settings(
        sent.get("temperature"), sent.get("effort"), sent.get("schema"), limit, frozenset(ours), frozenset(theirs)
    )


def named(complaint: str, settings: Collection[str]) -> set[str]:
    """Those of the settings that a server's complaint is about."""
    return {name for name in settings if re.search(_SIGNS[name], complaint, re.IGNORECASE)}


def _defaults(endpoint: Endpoint, request: Request) -> dict[str, Any]:
    is_plain = endpoint.model.startswith(PLAIN_MODELS)
    effort: str | None = "medium" if request.role in WRITERS else "low"
    if is_plain or request.temperature is not None:  # Some models take a temperature only while they do not think.
        effort = None
    elif endpoint.kind == "ollama" and request.role != "agent":  # Its context leaves no room beside a long request.
        effort = "none"
    return {
        "temperature": TEMPERATURE if endpoint.local or is_plain else None,
        "effort": effort,
        "schema": request.schema,
        "old limit name": endpoint.kind != "anthropic" and (endpoint.local or not endpoint.usual),
    }
