"""How the work of brute force and of message passing grows with the number of agents."""

import math
from collections.abc import Callable, Mapping

from mapro_core.figures.chart import Callout, Chart, Point, Series, axis_over
from mapro_core.figures.messages.result import count
from mapro_core.figures.palette import BLUE, ORANGE
from mapro_core.inference.plan import compile_plan
from mapro_core.pipeline.graph import Edge

MOST_AGENTS = 30
_DIAMOND_STEPS = ((1, 2), (2,), (1,))  # How far ahead a diamond's top, left and right agent hand off.

SHAPES: dict[str, Callable[[int, int], bool]] = {
    "Chain": lambda a, b: b == a + 1,
    "Tree": lambda a, b: a == (b - 1) // 2,
    "Diamonds": lambda a, b: b - a in _DIAMOND_STEPS[a % 3],
    "Every pair": lambda a, b: True,
}
"""Whether agent a hands off to a later agent b."""


def shaped(shape: str, agents: int) -> tuple[list[str], list[Edge]]:
    names = [f"a{i + 1}" for i in range(agents)]
    return names, [(names[a], names[b]) for b in range(agents) for a in range(b) if SHAPES[shape](a, b)]


def cells(shape: str, agents: int, size: int) -> int | None:
    """The cells that the solver fills, or None past its clique limit."""
    names, edges = shaped(shape, agents)
    plan = compile_plan(dict.fromkeys(names, size), edges)
    return None if plan.cliques is None else plan.cells


def growth(shape: str, agents: int, size: int) -> Chart:
    """Both counts from 2 agents up, on a log axis, written out at `agents`."""
    numbers = range(2, MOST_AGENTS + 1)
    sets = {n: size**n for n in numbers}
    filled = {n: found for n in numbers if (found := cells(shape, n, size))}
    series = [
        Series("Brute force: sets to score", ORANGE, "square", _points(sets, "sets"), "dashed", size=7),
        Series("Message passing: cells to fill", BLUE, "circle", _points(filled, "cells"), "solid", size=7),
    ]
    top = math.log10(sets[MOST_AGENTS])
    counts = [f"{agents} agents", f"{count(sets[agents])} sets"]
    if agents in filled:
        counts.append(f"{count(filled[agents])} cells")
    callouts = [Callout(agents, 0, 0.9 * top, "\n".join(counts))]
    if (last := max(filled)) < MOST_AGENTS:
        height = math.log10(filled[last])
        callouts.append(Callout(last, height, height / 2, "past the solver's limit from here"))
    powers = axis_over("", [0, top], _power_of_ten, least_step=1)
    return Chart(axis_over("Agents", [0, MOST_AGENTS]), powers, series, height=360, callouts=callouts)


def _points(work: Mapping[int, int], unit: str) -> list[Point]:
    return [Point(n, math.log10(amount), f"{n} agents: {count(amount)} {unit}") for n, amount in work.items()]


def _power_of_ten(exponent: float) -> str:
    return "10" + f"{exponent:.0f}".translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))
