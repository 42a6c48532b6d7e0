"""How often each entry recurs, against what it does to the score."""

from collections.abc import Sequence
from dataclasses import replace

from mapro_core.figures.blocks import shortened
from mapro_core.figures.chart import Chart, Point, Series, Symbol, axis_over
from mapro_core.figures.palette import BLUE, GREEN, HIGHLIGHT, NEUTRAL, ORANGE
from mapro_core.knowledge.lessons import Lesson

MOST_POINTS = 300
HOVER_CHARACTERS = 120
KINDS: dict[str, tuple[str, Symbol]] = {
    "suggested": (BLUE, "circle"),
    "approved": (GREEN, "diamond"),
    "avoid": (ORANGE, "cross"),
    "retired": (NEUTRAL, "square"),
}


def recurrence_chart(lessons: Sequence[Lesson], simulated: bool, chosen: Lesson | None = None) -> Chart | None:
    """A point for each measured lesson, which opens it, and the chosen one's interval. None if none is measured."""
    measured = [lesson for lesson in lessons if lesson.evidence(simulated).effect][:MOST_POINTS]
    if not measured:
        return None
    series = []
    for kind, (colour, symbol) in KINDS.items():
        points = [replace(_point(lesson, simulated), interval=None) for lesson in measured if _kind(lesson) == kind]
        series.append(Series(kind, colour, symbol, points))
    if chosen and chosen.evidence(simulated).effect:
        series.append(Series("shown, with its 95% interval", HIGHLIGHT, "ring", [_point(chosen, simulated)], size=18))
    points = [point for each in series for point in each.points]
    effects = [effect for point in points for effect in point.interval or (point.y,)]
    return Chart(
        axis_over("Times seen", [0, *(point.x for point in points)], least_step=1),
        axis_over("Simulated effect (points)" if simulated else "Effect (points)", [0, *effects]),
        series,
        height=175,
        levels={0: ""},
    )


def _point(lesson: Lesson, simulated: bool) -> Point:
    evidence = lesson.evidence(simulated)
    assert evidence.effect
    low, high = evidence.effect.interval
    hover = f"{shortened(lesson.entry.text, HOVER_CHARACTERS)}\n{evidence.effect}"
    return Point(evidence.recurrence, 100 * evidence.effect.mean, hover, (100 * low, 100 * high), opens=lesson.entry.id)


def _kind(lesson: Lesson) -> str:
    if lesson.entry.status in ("retired", "merged"):
        return "retired"
    return "avoid" if lesson.entry.avoid else lesson.entry.status
