"""The hand-offs and conditions under `edges` in the workbench's own pipeline file."""

import re
from typing import Any
from unicodedata import normalize

from mapro_core.errors import InputError
from mapro_core.pipeline.formats.fields import as_typed, known_fields, read_name, usual_key
from mapro_core.pipeline.graph import END, OTHERWISE, Edge, Pipeline, Route


def edge_entries(pipeline: Pipeline, edge: Edge) -> list[Any]:
    conditions = [
        route.value if route.field is None else {"field": route.field, "is": route.value}
        for route in pipeline.routes_on(edge)
    ]
    return [{"from": edge[0], "to": edge[1], "when": condition} for condition in conditions] or [edge]


def read_edges(entries: Any) -> tuple[tuple[Edge, ...], tuple[Route, ...]]:
    if not isinstance(entries, list):
        raise InputError("'edges' must be a list. Write one hand-off a line, as in '- [reader, critic]'.")
    found: dict[Edge, list[Route]] = {}
    for number, entry in enumerate(entries, 1):
        edge, routes = _edge(number, entry)
        if edge in found and bool(found[edge]) != bool(routes):
            raise InputError(
                f"Edge {number}: the hand-off from {edge[0]!r} to {edge[1]!r} is given both with a condition and "
                "with none. Keep one of them."
            )
        found.setdefault(edge, []).extend(routes)
    edges = tuple(edge for edge, routes in found.items() if edge[1] != END or not routes)
    return edges, tuple(dict.fromkeys(route for routes in found.values() for route in routes))


def _edge(number: int, entry: Any) -> tuple[Edge, list[Route]]:
    conditions: list[Any] = []
    if isinstance(entry, dict):
        fields = known_fields(entry, ("from", "to", "when", "source", "target"), f"in edge {number}")
        if "when" in map(usual_key, entry):
            when = fields.get("when")
            conditions = when if isinstance(when, list) and when else [when]
        entry = [fields[key] for key in ("from", "source", "to", "target") if key in fields]
        if conditions and len(entry) < 2:
            raise InputError(
                f"Edge {number} has a condition on no hand-off. Write it as {{from: router, to: billing, when: "
                f"billing}}, with 'to: {END}' to end the work there."
            )
    elif isinstance(entry, str):
        entry = re.split(r"-?->", entry)
    if not isinstance(entry, list) or len(entry) != 2:
        raise InputError(f"Edge {number} is not a pair of agents. Write it as [from, to].")
    edge = read_name(entry[0], f"The start of edge {number}"), read_name(entry[1], f"The end of edge {number}")
    return edge, [route for condition in conditions for route in _routes(number, edge, condition)]


def _routes(number: int, edge: Edge, condition: Any) -> list[Route]:
    place = f"the condition of edge {number}"
    if not isinstance(condition, dict):
        label = _value(condition, place)
        return [Route(*edge, OTHERWISE if label.lower() == OTHERWISE else label)]
    fields = known_fields(condition, ("field", "is"), f"in {place}")
    if "field" not in fields or "is" not in map(usual_key, condition):
        raise InputError(f"Edge {number} has half a condition. Write it as {{field: desk, is: billing}}.")
    wanted = fields.get("is", "null")
    values = wanted if isinstance(wanted, list) and wanted else [wanted]
    return [Route(*edge, _value(value, place), _value(fields["field"], place)) for value in values]


def _value(value: Any, place: str) -> str:
    if value is None or isinstance(value, dict | list):
        raise InputError(f"A label is missing in {place}. Write one, as in 'when: billing' or 'when: otherwise'.")
    return normalize("NFC", as_typed(value).strip())
