"""Score against cost for the sets that a search among models measured."""

from collections.abc import Mapping
from html import escape

import plotly.graph_objects as go

from mapro_core.figures.blocks import counted
from mapro_core.figures.palette import AGENT_COLOURS, NEUTRAL
from mapro_core.runs.results.frontier import Frontier, MeasuredSet, price_text

NAMES = {"start": "Today", "champion": "Champion", "": "Other sets"}
COLOURS = {"start": AGENT_COLOURS[1], "champion": AGENT_COLOURS[2], "": NEUTRAL}
SYMBOLS = {"start": "square", "champion": "diamond", "": "circle"}
SPLITS = {"train": "training", "validation": "validation", "test": "test"}
HEADER = ("Set", "Models", "Mutations", "Score", "Rows", "1,000 rows", "Time a row")
CAUTION = "Sets were scored on different rows, with 95% bars. Only the test, on the same rows for both, shows a claim."


def frontier_chart(found: Frontier, simulated: bool = False) -> go.Figure:
    figure = go.Figure()
    for role, name in reversed(NAMES.items()):
        if sets := [each for each in found.sets if each.role == role]:
            bars = {
                "array": [each.interval[1] - each.score for each in sets],
                "arrayminus": [each.score - each.interval[0] for each in sets],
            }
            figure.add_scatter(
                x=[each.cost for each in sets],
                y=[each.score for each in sets],
                name=name,
                mode="markers+text",
                text=["" if each.seconds is None else f" {_time(each)}" for each in sets],
                textposition="middle right",
                marker={"color": COLOURS[role], "symbol": SYMBOLS[role], "size": 14 if role else 8},
                error_y={**bars, "color": COLOURS[role], "thickness": 1.5 if role else 0.6, "width": 0},
                hovertext=[_hover(each) for each in sets],
                hoverinfo="text",
            )
    today = next((each for each in found.sets if each.role == "start"), None)
    if today and found.margin is not None:
        words = f"Today's score less {100 * found.margin:g} points"
        line = {"dash": "dot", "color": COLOURS["start"], "width": 1}
        figure.add_hline(today.score - found.margin, line=line, annotation={"text": words, "yanchor": "top"})
    return figure.update_layout(
        xaxis={"title": f"Cost of 1,000 rows{' (simulated)' if simulated else ''}", "tickprefix": "$"},
        xaxis_rangemode="tozero",
        yaxis={"title": "Score", "tickformat": ".0%"},
        legend={"orientation": "h", "y": 1.12, "traceorder": "reversed"},
        margin={"t": 10, "b": 10},
        height=300,
    )


def frontier_lines(found: Frontier) -> list[tuple[str, ...]]:
    """Plain text, under `HEADER`."""
    return [
        (
            NAMES[each.role] if each.role else "",
            models_text(each.models),
            str(each.mutations),
            f"{each.score:.0%}",
            f"{each.rows} {SPLITS[each.split]}",
            price_text(each.cost),
            _time(each),
        )
        for each in found.sets
    ]


def frontier_table(found: Frontier) -> str:
    head = "".join(f"<th>{name}</th>" for name in HEADER)
    lines = ("".join(f"<td>{escape(cell)}</td>" for cell in line) for line in frontier_lines(found))
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    return f'<div class="part figures"><table><tr>{head}</tr>{body}</table><small>{CAUTION}</small></div>'


def moves_text(found: Frontier) -> list[str]:
    return [f"{agent} moves from {found.before[agent]} to {spec}." for agent, spec in found.moved.items()]


def models_text(models: Mapping[str, str]) -> str:
    agents: dict[str, list[str]] = {}
    for agent, spec in models.items():
        agents.setdefault(spec, []).append(agent)
    if len(agents) == 1:
        return f"all on {next(iter(agents))}"
    return "; ".join(f"{', '.join(names)} on {spec}" for spec, names in agents.items())


def _time(each: MeasuredSet) -> str:
    return "-" if each.seconds is None else f"{each.seconds:.{2 if each.seconds < 1 else 1}f} s"


def _hover(each: MeasuredSet) -> str:
    facts = f"{each.score:.0%} on {each.rows} {SPLITS[each.split]} rows, {price_text(each.cost)} for 1,000"
    lines = (*models_text(each.models).split("; "), counted(each.mutations, "mutation"), facts)
    return "<br>".join(escape(line, quote=False) for line in lines)
