"""When the words on a diagram's arrows are conditions, and how conditions are written as such words."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mapro_core.pipeline.graph import OTHERWISE, Pipeline, Route

_MARK = "when: "
_OTHERWISE_WORDS = (OTHERWISE, "else", "default")
# Up to four words: more is a description, which no reply would name.
_WORD = r"""[^\s,;:+&|=<>!?(){}\[\]"/]+"""
_LABEL = re.compile(rf"{_WORD}(?: {_WORD}){{0,3}}")
_FIELD = re.compile(r"""(?P<field>[\w.-]+) ?==? ?(?P<quote>["']?)(?P<value>[^=&|]+?)(?P=quote)""")
_LONGEST = 60


class Arrow(NamedTuple):
    """`branch` says that the drawing itself marks a choice: a dotted line, or one that leaves a diamond."""

    source: str
    target: str
    label: str = ""
    branch: bool = False


def conditions(arrows: Sequence[Arrow]) -> list[Route]:
    """The conditions that one sender's arrows spell out. There are none unless all their labels can be conditions."""
    marked = [arrow for arrow in arrows if arrow.label.startswith(_MARK)]
    labelled = marked or [arrow for arrow in arrows if arrow.label]
    found = [_route(arrow) for arrow in labelled]
    routes = [route for route in found if route is not None]
    if not routes or len(routes) < len(found):
        return []
    bare = [arrow for arrow in arrows if not arrow.label]
    choices = [arrow for arrow in bare if arrow.branch]
    if len(choices) == 1 and not any(route.otherwise for route in routes):
        routes.append(Route(choices[0].source, choices[0].target, OTHERWISE))
    else:  # LangGraph leaves out a label that is the name of its target.
        routes += [Route(arrow.source, arrow.target, arrow.target) for arrow in choices]
    always = {arrow.target for arrow in bare if not arrow.branch}
    kinds = {route.field is None for route in routes if not route.otherwise}
    is_choice = len({route.text.casefold() for route in routes}) > 1 and len({route.target for route in routes}) > 1
    if len(kinds) > 1 or always.intersection(route.target for route in routes) or not (marked or is_choice):
        return []
    return list(dict.fromkeys(routes))


def arrows_of(pipeline: Pipeline) -> Iterator[Arrow]:
    """An arrow for each hand-off, or for each of its conditions, labelled so that `conditions` reads them back."""
    for edge in pipeline.arrows:
        routes = pipeline.routes_from(edge[0])
        is_plain = conditions([Arrow(*route.edge, route.text) for route in routes]) == list(routes)
        labels = [route.text if is_plain else _MARK + route.text for route in pipeline.routes_on(edge)]
        yield from (Arrow(*edge, label) for label in labels or [""])


def _route(arrow: Arrow) -> Route | None:
    text = arrow.label.removeprefix(_MARK)
    if text != arrow.label:
        name, _, value = text.partition(" = ")
        return Route(arrow.source, arrow.target, value, name) if value else Route(arrow.source, arrow.target, text)
    if len(text) > _LONGEST:
        return None
    if field := _FIELD.fullmatch(text):
        return Route(arrow.source, arrow.target, field["value"], field["field"])
    if text.lower() in _OTHERWISE_WORDS:
        return Route(arrow.source, arrow.target, OTHERWISE)
    return Route(arrow.source, arrow.target, text) if _LABEL.fullmatch(text) else None
