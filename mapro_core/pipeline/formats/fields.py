"""Read the keys and names of a YAML or JSON document as people type them."""

import re
from typing import Any
from unicodedata import normalize

from mapro_core.errors import InputError
from mapro_core.pipeline.checks import suggestion


def known_fields(mapping: dict[str, Any], keys: tuple[str, ...], place: str) -> dict[str, Any]:
    """The mapping's filled entries under their usual spelling: "Max-Tokens" is max_tokens."""
    fields: dict[str, Any] = {}
    for written, value in mapping.items():
        key = usual_key(written)
        if key not in keys:
            raise InputError(f"Unknown key {str(written)!r} {place}. {suggestion(key, keys)}")
        if key in fields:
            raise InputError(f"The key {key!r} appears twice {place}. Remove one.")
        if value is not None:
            fields[key] = value
    return fields


def usual_key(written: str) -> str:
    return re.sub(r"[-\s]+", "_", written.strip().lower())


def read_name(value: Any, what: str) -> str:
    if not isinstance(value, str | int):
        raise InputError(f"{what} must be one name. Write it as text, in quotes if need be.")
    return normalize("NFC", str(value).strip())


def as_typed(value: str | float | bool) -> str:
    """JSON's numbers and truth values as they were typed."""
    return str(value).lower() if isinstance(value, bool) else str(value)
