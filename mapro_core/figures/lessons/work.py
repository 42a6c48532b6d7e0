"""How the work of brute force and of message passing grows with the number of agents."""

import math
from collections.abc import Callable

import plotly.graph_objects as go

from mapro_core.figures.messages.result import count
from mapro_core.figures.palette import AGENT_COLOURS, NEUTRAL
from mapro_core.inference.plan import compile_plan
from mapro_core.pipeline.graph import Edge

MOST_AGENTS = 30

SHAPES: dict[str, Callable[[int, int], bool]] = {
    "Chain": lambda a, b: b == a + 1,
    "Tree": lambda a, b: a == (b - 1) // 2,
    "Diamonds": lambda a, b: b - a in ((1, 2), (2,), (1,))[a % 3],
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


def growth(shape: str, agents: int, size: int) -> go.Figure:
    """Both counts from 2 agents up, on a log axis, with `agents` marked."""
    numbers = range(2, MOST_AGENTS + 1)
    lines = {
        "Brute force: sets to score": ({n: size**n for n in numbers}, AGENT_COLOURS[1], "dash"),
        "Message passing: cells to fill": ({n: cells(shape, n, size) for n in numbers}, AGENT_COLOURS[0], "solid"),
    }
    figure = go.Figure()
    for name, (work, colour, dash) in lines.items():
        known = {n: amount for n, amount in work.items() if amount is not None}
        figure.add_scatter(
            x=list(known),
            y=[float(amount) for amount in known.values()],
            name=name,
            mode="lines+markers+text",
            line={"color": colour, "dash": dash, "width": 3},
            marker={"size": [11 * (n == agents) for n in known], "opacity": 1},
            text=[count(amount) if n == agents else "" for n, amount in known.items()],
            textposition="top left" if dash == "dash" else "bottom right",
            textfont={"size": 18, "color": colour},
            cliponaxis=False,
            hovertext=[count(amount) for amount in known.values()],
            hoverinfo="text+name",
        )
        if len(known) < len(work):
            end = max(known)
            note = "past the solver's limit from here"
            figure.add_annotation(x=end, y=math.log10(known[end]), text=note, ax=90, ay=45, arrowcolor=NEUTRAL)
    figure.add_vline(agents, line={"color": NEUTRAL, "width": 1, "dash": "dot"})
    return figure.update_layout(
        xaxis={"title": "Agents", "range": [0.5, MOST_AGENTS + 1.5]},
        yaxis={"type": "log", "exponentformat": "power", "range": [-1, math.log10(size) * MOST_AGENTS + 1]},
        legend={"orientation": "h", "y": 1.02, "yanchor": "bottom", "x": 0},
        font={"size": 15},
        hovermode="x unified",
        hoverlabel={"namelength": -1},
        margin={"l": 10, "r": 10, "t": 30, "b": 10},
    )
