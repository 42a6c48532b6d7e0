"""How often each entry recurs, against what it does to the score."""

from collections.abc import Sequence
from dataclasses import replace

from mapro_core.figures.blocks import shortened
from mapro_core.figures.chart import Chart, Point, Series, Symbol, axis_over
from mapro_core.figures.palette import BLUE, GREEN, HIGHLIGHT, NEUTRAL, ORANGE
from mapro_core.knowledge.refinements import Refinement

MOST_POINTS = 300
HOVER_CHARACTERS = 120
KINDS: dict[str, tuple[str, Symbol]] = {
    "suggested": (BLUE, "circle"),
    "approved": (GREEN, "diamond"),
    "avoid": (ORANGE, "cross"),
    "retired": (NEUTRAL, "square"),
}


def recurrence_chart(
    refinements: Sequence[Refinement], simulated: bool, chosen: Refinement | None = None
) -> Chart | None:
    """A point for each measured refinement, which opens it, and the chosen one's interval. None if none is measured."""
    measured = [refinement for refinement in refinements if refinement.evidence(simulated).effect][:MOST_POINTS]
    if not measured:
        return None
    series = []
    for kind, (colour, symbol) in KINDS.items():
        points = [
            replace(_point(refinement, simulated), interval=None)
            for refinement in measured
            if _kind(refinement) == kind
        ]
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


def _point(refinement: Refinement, simulated: bool) -> Point:
    evidence = refinement.evidence(simulated)
    assert evidence.effect
    low, high = evidence.effect.interval
    hover = f"{shortened(refinement.entry.text, HOVER_CHARACTERS)}\n{evidence.effect}"
    return Point(
        evidence.recurrence, 100 * evidence.effect.mean, hover, (100 * low, 100 * high), opens=refinement.entry.id
    )


def _kind(refinement: Refinement) -> str:
    if refinement.entry.status in ("retired", "merged"):
        return "retired"
    return "avoid" if refinement.entry.avoid else refinement.entry.status
