"""The key under which a request's reply is stored."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from mapro_core.models.calls import Provider, Request

ALWAYS_KEYED = ("role", "system", "user", "max_tokens", "temperature", "schema", "agent", "draw")


def cache_key(provider: Provider, request: Request) -> str:
    whole = json.dumps([provider.identity, request], default=_keyed)
    return hashlib.sha256(whole.encode()).hexdigest()[:32]


def _keyed(value: Any) -> dict[str, Any]:
    """Any other field enters only where it is set, so adding one leaves the keys of stored replies as they are."""
    if isinstance(value, Mapping):
        return dict(value)
    keyed = {}
    for field in fields(value):
        held = getattr(value, field.name)
        if field.name in ALWAYS_KEYED or held != field.default:
            keyed[field.name] = held
    return keyed
