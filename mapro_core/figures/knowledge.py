"""How often each refinement recurs, against what it does to the score."""

import html
import textwrap
from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from mapro_core.figures.palette import AGENT_COLOURS, HIGHLIGHT, NEUTRAL
from mapro_core.knowledge.evidence import Effect
from mapro_core.knowledge.lessons import Lesson

MOST_POINTS = 300
ZERO_LINE = {"color": NEUTRAL, "width": 1, "dash": "dot"}
KINDS = {
    "suggested": (AGENT_COLOURS[0], "circle"),
    "approved": (AGENT_COLOURS[2], "diamond"),
    "avoid": (AGENT_COLOURS[1], "x"),
    "retired": (NEUTRAL, "square-open"),
}

Point = tuple[Lesson, int, Effect]


def recurrence_chart(lessons: Sequence[Lesson], simulated: bool, chosen: Lesson | None = None) -> go.Figure | None:
    """A point per measured lesson, which carries its id, and the chosen one's interval. None if none is measured."""
    if not (points := _points(lessons, simulated)[:MOST_POINTS]):
        return None
    traces = [
        _trace([point for point in points if _kind(point[0]) == kind], name=kind, marker=marker)
        for kind, (colour, symbol) in KINDS.items()
        for marker in [{"color": colour, "symbol": symbol, "size": 10, "opacity": 0.8}]
    ]
    for point in _points([chosen] if chosen else [], simulated):
        below, above = (100 * abs(end - point[2].mean) for end in point[2].interval)
        bar = {"array": [above], "arrayminus": [below], "color": HIGHLIGHT, "thickness": 1.5}
        ring = {"color": HIGHLIGHT, "symbol": "circle-open", "size": 18, "line": {"width": 2}}
        traces.append(_trace([point], name="shown, with its 95% interval", marker=ring, error_y=bar))
    most = max(count for _, count, _ in points)
    layout = {
        "height": 250,
        "margin": {"l": 0, "r": 0, "t": 28, "b": 0},
        "xaxis": {"title": {"text": "Times seen"}, "rangemode": "tozero", "dtick": 1 if most < 12 else None},
        "yaxis": {"title": {"text": "Simulated effect (points)" if simulated else "Effect (points)"}},
        "legend": {"orientation": "h", "y": 1.0, "yanchor": "bottom"},
        "shapes": [{"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": 0, "y1": 0, "line": ZERO_LINE}],
        "dragmode": False,
    }
    return go.Figure([trace for trace in traces if trace["x"]], layout)


def _points(lessons: Sequence[Lesson], simulated: bool) -> list[Point]:
    weighed = ((lesson, lesson.evidence(simulated)) for lesson in lessons)
    return [(lesson, evidence.recurrence, evidence.effect) for lesson, evidence in weighed if evidence.effect]


def _kind(lesson: Lesson) -> str:
    if lesson.entry.status in ("retired", "merged"):
        return "retired"
    return "avoid" if lesson.entry.avoid else lesson.entry.status


def _trace(points: Sequence[Point], **style: Any) -> dict[str, Any]:
    def note(lesson: Lesson, effect: Effect) -> str:
        lines = textwrap.wrap(lesson.entry.text, 50, max_lines=4)
        return "<br>".join((*(html.escape(line, quote=False) for line in lines), str(effect)))

    return {
        "type": "scatter",
        "mode": "markers",
        "x": [count for _, count, _ in points],
        "y": [100 * effect.mean for _, _, effect in points],
        "customdata": [[lesson.entry.id] for lesson, _, _ in points],
        "hovertext": [note(lesson, effect) for lesson, _, effect in points],
        "hoverinfo": "text",
        "unselected": {"marker": {"opacity": 0.8}},
        **style,
    }
