"""The heatmaps of a round in one figure: the agents' candidates on top, and under them a table per hand-off."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from itertools import zip_longest
from typing import Any

import plotly.graph_objects as go

from mapro_core.figures.palette import HIGHLIGHT, INK, NEUTRAL, SCORE_SCALE
from mapro_core.figures.rewards_round import Cell, RoundRewards, cell_name
from mapro_core.pipeline.graph import Edge

MOST_HANDOFFS = 12
MOST_LABELLED = 12
"""With more columns than this, the numbers are shown on hover only."""
ROW, TITLE = 36, 46
"""Heights in pixels."""

Part = dict[str, Any]


@dataclass(frozen=True)
class Grid:
    """One heatmap. `across` is its span as shares of the width, and `top` is in pixels. A short pool leaves gaps."""

    title: str
    cells: Sequence[Sequence[Cell | None]]
    columns: Sequence[str]
    rows: Sequence[str]
    across: tuple[float, float]
    top: int

    @property
    def bottom(self) -> int:
        return self.top + ROW * len(self.cells)


def shown_handoffs(handoffs: Sequence[Edge], agents: tuple[str, ...]) -> list[Edge]:
    """All of them if they fit, and else those of the agents being inspected."""
    if len(handoffs) <= MOST_HANDOFFS:
        return list(handoffs)
    touching = [edge for edge in handoffs if set(edge) & set(agents)]
    return sorted(touching, key=lambda edge: edge != agents)[:MOST_HANDOFFS]


def heatmaps(rewards: RoundRewards, view: str, handoffs: Sequence[Edge]) -> go.Figure:
    """A point's `customdata` is its cell, as ids joined by hyphens."""
    grids = _grids(rewards, handoffs)
    height = max(grid.bottom for grid in grids) + 4
    bar = {"thickness": 10, "lenmode": "pixels", "len": 150, "y": 1 - grids[0].top / height, "yanchor": "top"}
    layout: Part = {
        "height": height,
        "margin": {"l": 0, "r": 0, "t": 0, "b": 0},
        "coloraxis": {"colorscale": SCORE_SCALE, "cmin": 0, "cmax": 1, "colorbar": bar | {"dtick": 0.5}},
        "showlegend": False,
        "dragmode": False,
        "hovermode": "closest",
        "hoverdistance": 400,
        "shapes": [],
        "annotations": [],
    }
    traces: list[Part] = []
    for number, grid in enumerate(grids, 1):
        x, y = (f"x{number}", f"y{number}") if number > 1 else ("x", "y")
        down = (1 - grid.bottom / height, 1 - grid.top / height)
        layout[f"xaxis{number}"] = _axis(grid.columns, grid.across, y) | {
            "side": "top",
            "tickangle": _slant(grid.columns),
        }
        layout[f"yaxis{number}"] = _axis(grid.rows, down, x) | {"range": (len(grid.rows) - 0.5, -0.5)}
        title = {"text": grid.title, "x": sum(grid.across) / 2, "y": down[1], "yshift": 20, "showarrow": False}
        layout["annotations"].append(
            title | {"xref": "paper", "yref": "paper", "xanchor": "center", "yanchor": "bottom"}
        )
        layout["shapes"] += [outline | {"xref": x, "yref": y} for outline in _outlines(rewards, grid)]
        traces += [trace | {"xaxis": x, "yaxis": y} for trace in _traces(rewards, view, grid)]
    return go.Figure(traces, layout)


def _grids(rewards: RoundRewards, handoffs: Sequence[Edge]) -> list[Grid]:
    pools, names = rewards.selection.pools, rewards.history.pipeline.order
    cells = list(zip_longest(*([(i,) for i in pools[name]] for name in names)))
    room = max(9, 90 // len(names)) if len(names) <= MOST_LABELLED else 12
    columns = [_short(name, room) for name in names]
    grids = [Grid("", cells, columns, [""] * len(cells), (0.04, 1), 80 if _slant(columns) else 24)]
    widest = max((len(pools[target]) for _, target in handoffs), default=1)
    abreast = max(1, min(len(handoffs), 16 // widest, 3))
    top = 0
    for place, (source, target) in enumerate(handoffs):
        if not place % abreast:
            top = max(grid.bottom for grid in grids) + TITLE + 12
        left = place % abreast / abreast
        grids.append(
            Grid(
                f"<b>{_short(source, 42 // abreast)} → {_short(target, 42 // abreast)}</b>",
                [[(a, b) for b in pools[target]] for a in pools[source]],
                [f"#{i}" for i in pools[target]],
                [f"#{i}" for i in pools[source]],
                (left + 0.055, min(1, left + 1 / abreast)),
                top,
            )
        )
    return grids


def _axis(labels: Sequence[str], domain: tuple[float, float], anchor: str) -> Part:
    every = math.ceil(len(labels) / 50)
    return {
        "domain": domain,
        "anchor": anchor,
        "range": (-0.5, len(labels) - 0.5),
        "tickvals": list(range(len(labels)))[::every],
        "ticktext": labels[::every],
        "tickfont": {"size": 12 if len(labels) <= MOST_LABELLED else 10},
        "fixedrange": True,
        "automargin": False,
        "showgrid": False,
        "zeroline": False,
    }


def _traces(rewards: RoundRewards, view: str, grid: Grid) -> list[Part]:
    """A click on a heatmap selects nothing, so each cell also has a point, which carries its text."""
    placed = [(x, y, cell) for y, line in enumerate(grid.cells) for x, cell in enumerate(line) if cell]
    found = {cell: rewards.reward(view, cell) for _, _, cell in placed}
    values = [[found[cell].value if cell else None for cell in line] for line in grid.cells]
    tile = {"type": "heatmap", "hoverinfo": "skip", "xgap": 2, "ygap": 2}
    traces = [tile | {"z": values, "coloraxis": "coloraxis"}]
    if any(reward.value is None for reward in found.values()):
        unscored = [[0 if cell and found[cell].value is None else None for cell in line] for line in grid.cells]
        traces.append(tile | {"z": unscored, "colorscale": [[0, NEUTRAL], [1, NEUTRAL]], "showscale": False})
    labelled = len(grid.columns) <= MOST_LABELLED
    inks = ["white" if reward.value is not None and reward.value < 0.55 else INK for reward in found.values()]
    points = {
        "type": "scatter",
        "mode": "markers+text",
        "x": [x for x, _, _ in placed],
        "y": [y for _, y, _ in placed],
        "customdata": ["-".join(map(str, cell)) for cell in found],
        "text": [_label(rewards, view, cell, labelled, len(grid.columns) <= 6) for cell in found],
        "textfont": {"color": inks, "size": 11.5},
        "hovertext": [
            f"{' → '.join(_short(name, 40) for name in rewards.agents(cell))}: {cell_name(cell)}<br>{view} {reward}"
            for cell, reward in found.items()
        ],
        "hoverinfo": "text",
        "marker": {"symbol": "square-open", "size": 31 if labelled else 9, "opacity": 0, "color": inks},
        "selected": {"marker": {"opacity": 1}},
        "unselected": {"marker": {"opacity": 0}},
    }
    return [*traces, points]


def _label(rewards: RoundRewards, view: str, cell: Cell, labelled: bool, roomy: bool) -> str:
    reward = rewards.reward(view, cell)
    out = len(cell) == 1 and not rewards.steering.allows(rewards.history, cell[0])
    if not labelled:
        return "✕" if out else "?" if reward.value is None else ""
    value = "n/a" if reward.value is None else f"{reward.value:.2f}"
    value += "*" * (view == "Combined" and cell in rewards.overrides)
    spread = "" if reward.spread is None else f"±{100 * reward.spread:.0f}"
    if len(cell) == 2:
        return f"{value}<br>{spread}" if spread else value
    state = (
        ("banned or vetoed" if roomy else "✕") if out else ("pinned" if roomy else "pin") * (cell[0] in rewards.pinned)
    )
    return f"<b>#{cell[0]}</b> {state}<br>{value} {spread}"


def _outlines(rewards: RoundRewards, grid: Grid) -> list[Part]:
    """Solid around the chosen cells, and dotted around those that the steering has displaced."""
    now, before = set(rewards.chosen), set(rewards.selection.chosen)
    return [
        {
            "type": "rect",
            **{"x0": x - 0.48, "x1": x + 0.48, "y0": y - 0.46, "y1": y + 0.46},
            "line": {"color": HIGHLIGHT, "width": 3, "dash": "solid" if now.issuperset(cell) else "dot"},
        }
        for y, line in enumerate(grid.cells)
        for x, cell in enumerate(line)
        if cell and (now.issuperset(cell) or before.issuperset(cell))
    ]


def _slant(columns: Sequence[str]) -> int:
    return -90 if len(columns) > MOST_LABELLED else 0


def _short(name: str, most: int) -> str:
    return escape(name if len(name) <= most else f"{name[: most // 2]}…{name[1 - (most + 1) // 2 :]}", quote=False)
