"""Conditions, schemas and constants as a person types them in a field, and back."""

import csv
import io
import json
import re
from collections.abc import Iterable, Mapping
from typing import Any
from unicodedata import normalize

from mapro_core.document import load
from mapro_core.errors import InputError
from mapro_core.pipeline.formats.native import read_constants
from mapro_core.pipeline.formats.yaml_text import dump
from mapro_core.pipeline.graph import OTHERWISE, Edge, Route


def condition(edge: Edge, text: str) -> tuple[Route, ...]:
    """Commas part the cases in which the hand-off is taken. In `desk = a, b` the field holds for both values."""
    routes, field = [], None
    for case in filter(None, map(str.strip, _cases(text))):
        if re.search(r"[<>!]=|^[\w.]+ *[<>]", case):
            raise InputError(
                f"{case!r} is a comparison. Write a label, as in billing, or a field, as in desk = billing."
            )
        name, *value = re.split(r"\s*==?\s*", case, maxsplit=1)
        if value:
            field = name
            routes.append(Route(*edge, value[0].strip("\"'"), field))
        elif case.lower() == OTHERWISE:
            routes.append(Route(*edge, OTHERWISE))
        else:
            routes.append(Route(*edge, case, field))
    return tuple(dict.fromkeys(routes))


def condition_text(routes: Iterable[Route]) -> str:
    cases = []
    for route in routes:
        line = io.StringIO()
        csv.writer(line, lineterminator="").writerow([route.text])
        cases.append(line.getvalue())
    return ", ".join(cases)


def schema(text: str) -> dict[str, Any] | None:
    found = load(text, as_json=True) if text.strip() else None
    if not isinstance(found, dict | None):
        raise InputError('The schema is not a JSON object. Write one such as {"type": "object"}, or leave it empty.')
    return found


def schema_text(value: Mapping[str, Any] | None) -> str:
    return json.dumps(value, indent=1, ensure_ascii=False) if value else ""


def constants(text: str) -> dict[str, str]:
    return read_constants(load(text) or {})


def constants_text(values: Mapping[str, str]) -> str:
    return dump(values).removesuffix("\n") if values else ""


def _cases(text: str) -> list[str]:
    try:
        return next(csv.reader([normalize("NFC", " ".join(text.split()))], skipinitialspace=True), [])
    except csv.Error:
        raise InputError("The condition is too long. Write a short label, as in billing.") from None
