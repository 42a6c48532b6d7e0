"""When the words on a diagram's arrows are conditions, and how conditions are written as such words."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mapro_core.pipeline.graph import OTHERWISE, Pipeline, Route

_WHEN = "when: "
_OTHERWISE_WORDS = (OTHERWISE, "else", "default")
# Up to four words: more is a description, which no reply would name.
_WORD = r"""[^\s,;:+&|=<>!?(){}\[\]"/]+"""
_LABEL = re.compile(rf"{_WORD}(?: {_WORD}){{0,3}}")
_FIELD = re.compile(r"""(?P<field>[\w.-]+) ?==? ?(?P<quote>["']?)(?P<value>[^=&|]+?)(?P=quote)""")
_LONGEST_LABEL = 60  # characters


class Arrow(NamedTuple):
    """`branch` says that the drawing itself marks a choice: a dotted line, or one that leaves a diamond."""

    source: str
    target: str
    label: str = ""
    branch: bool = False


def conditions(arrows: Sequence[Arrow]) -> list[Route]:
    """The conditions that one sender's arrows spell out. There are none unless all their labels can be conditions."""
    explicit = [arrow for arrow in arrows if arrow.label.startswith(_WHEN)]
    labelled = explicit or [arrow for arrow in arrows if arrow.label]
    routes = [route for arrow in labelled if (route := _route(arrow))]
    if not routes or len(routes) < len(labelled):
        return []
    unlabelled = [arrow for arrow in arrows if not arrow.label]
    routes += _implied([arrow for arrow in unlabelled if arrow.branch], routes)
    targets = {route.target for route in routes}
    mixes_kinds = len({route.field is None for route in routes if not route.otherwise}) > 1
    is_always_taken = any(arrow.target in targets and not arrow.branch for arrow in unlabelled)
    is_choice = len(targets) > 1 and len({route.text.casefold() for route in routes}) > 1
    if mixes_kinds or is_always_taken or not (explicit or is_choice):
        return []
    return list(dict.fromkeys(routes))


def _implied(branches: Sequence[Arrow], routes: Sequence[Route]) -> list[Route]:
    """The conditions of the branches that have no label."""
    if len(branches) == 1 and not any(route.otherwise for route in routes):
        return [Route(branches[0].source, branches[0].target, OTHERWISE)]
    # LangGraph leaves out a label that is the name of its target.
    return [Route(arrow.source, arrow.target, arrow.target) for arrow in branches]


def arrows_of(pipeline: Pipeline) -> Iterator[Arrow]:
    """An arrow for each hand-off, or for each of its conditions, labelled so that `conditions` reads them back."""
    prefixes = {name: _prefix(pipeline.routes_from(name)) for name in pipeline.names}
    for source, target in pipeline.arrows:
        labels = [prefixes[source] + route.text for route in pipeline.routes_on((source, target))]
        yield from (Arrow(source, target, label) for label in labels or [""])


def _prefix(routes: Sequence[Route]) -> str:
    reads_back = conditions([Arrow(*route.edge, route.text) for route in routes]) == list(routes)
    return "" if reads_back else _WHEN


def _route(arrow: Arrow) -> Route | None:
    text = arrow.label.removeprefix(_WHEN)
    if arrow.label.startswith(_WHEN):
        name, _, value = text.partition(" = ")
        return Route(arrow.source, arrow.target, value, name) if value else Route(arrow.source, arrow.target, text)
    if len(text) > _LONGEST_LABEL:
        return None
    if field := _FIELD.fullmatch(text):
        return Route(arrow.source, arrow.target, field["value"], field["field"])
    if text.lower() in _OTHERWISE_WORDS:
        return Route(arrow.source, arrow.target, OTHERWISE)
    return Route(arrow.source, arrow.target, text) if _LABEL.fullmatch(text) else None
