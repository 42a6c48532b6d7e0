"""How scores moved over a run: the trajectory, and several runs on one chart."""

import html
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any, Literal

import plotly.graph_objects as go

from mapro_core.figures.palette import AGENT_COLOURS, NEUTRAL
from mapro_core.search.faults import credited_faults
from mapro_core.search.history import History, Round
from mapro_core.search.outcome import rises, unconfirmed
from mapro_core.search.records import Estimate
from mapro_core.search.statistics import Z, mean_band
from mapro_core.search.steps import Blamed, Event, Tried

Axis = Literal["round", "calls", "cost"]
Trace = dict[str, Any]

AXES: dict[Axis, str] = {"round": "Round", "calls": "Model calls", "cost": "Cost ($)"}
BLUE, ORANGE, _, PINK, GREY = *AGENT_COLOURS[:4], NEUTRAL
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "star", "hexagon")
LEAST_ROUNDS = 5  # on the axis
LABEL_WIDTH, HOVER_WIDTH = 44, 90  # characters
LANES = (0.1, 0.32, 0.54)
"""The heights of the first rises' labels. Later rises are small and close together, so they get only numbers."""


@dataclass(frozen=True)
class Point:
    """A score with its 95% band, at `x` on the chosen axis."""

    round: int
    x: float
    score: float
    low: float
    high: float
    note: str = ""


def training_points(history: History, axis: Axis) -> list[Point]:
    """The mean of each round's training rollouts, as long as they are a fair sample.

    Rows that were picked to try a mutation are not. Nor is any survey after faults were sought: it favours failures.
    """
    points = []
    for turn in history.rounds:
        steps = (step for step in turn.steps if not (isinstance(step, Tried) and step.evidence))
        trials = (trial for step in steps for trial in step.trials if trial.split == "train")
        if scores := [trial.rollout.score for trial in trials if trial.rollout.score is not None]:
            points.append(Point(turn.number, _at(turn, axis), *mean_band(scores), f"{len(scores)} rollouts"))
        if any(isinstance(step, Blamed) and (step.faults or step.read) for step in turn.steps):
            break
    return points


def validation_points(history: History, axis: Axis) -> list[Point]:
    """The starting prompts, then each set that was checked, on all the validation rows that it has run."""
    checked = [(turn, turn.check.challenger, _OUTCOMES[turn.check.outcome]) for turn in history.rounds if turn.check]
    start = [(turn, history.start, "starting prompts") for turn in history.rounds[:1] if not turn.check]
    return [
        Point(turn.number, _at(turn, axis), *mean_band(scores), f"{len(scores)} rows, {note}")
        for turn, prompts, note in (*start, *checked)
        if (scores := list(history.scores("validation", prompts).values()))
    ]


def predicted_points(history: History, axis: Axis) -> list[Point]:
    return [
        Point(turn.number, _at(turn, axis), *_within_scale(guess))
        for turn in history.rounds
        if turn.selection and (guess := turn.selection.predicted)
    ]


SCORES = {"Validation": validation_points, "Predicted": predicted_points, "Training": training_points}


def trajectory(
    history: History, axis: Axis = "round", simulated: bool = False, height: int = 400, quote_faults: bool = True
) -> go.Figure:
    """Each point carries its round as `customdata`. The judged joint score is a product, so it has a log panel.

    A rise is labelled with the faults that were fixed there: in their own words, or without `quote_faults` by number.
    """
    traces = [
        *_banded("Training", training_points(history, axis), GREY, "circle"),
        *_banded("Predicted", predicted_points(history, axis), BLUE, "diamond", dash="dash"),
        *_banded("Validation", validation_points(history, axis), ORANGE, "square"),
    ]
    asked = (turn for turn in history.rounds if turn.judgements)
    judged = [(turn, score) for turn in asked if turn.selection and (score := turn.selection.judged_score)]
    layout = _layout(axis, simulated, height)
    layout["annotations"] = rise_labels(history, axis, quote_faults)
    if judged:
        traces.append(
            {
                "name": "Judged joint score",
                "x": [_at(turn, axis) for turn, _ in judged],
                "y": [score for _, score in judged],
                "customdata": [turn.number for turn, _ in judged],
                "yaxis": "y2",
                "mode": "lines+markers",
                "line": {"color": PINK, "width": 1.5, "dash": "dot"},
                "marker": {"symbol": "triangle-up", "size": 8},
                "hovertemplate": "Round %{customdata}: %{y:.2~g}<br>The product of the chosen rewards<extra></extra>",
            }
        )
        layout["yaxis"]["domain"] = (0.27, 1)
        layout["xaxis"]["anchor"] = "y2"
        ends = {f"{end:.2g}": end for end in (min(score for _, score in judged), max(score for _, score in judged))}
        ticks = {"tickvals": list(ends.values()), "ticktext": list(ends)}
        layout["yaxis2"] = {"domain": (0, 0.19), "type": "log", "title": "Judged", **ticks, **_FIXED}
    if axis == "round":
        last = max(LEAST_ROUNDS, len(history.rounds) - 1)
        layout["xaxis"] |= {"dtick": 1 if last < 20 else 5, "range": (-0.02 * last, 1.02 * last)}
    return go.Figure(traces, layout)


def rise_labels(history: History, axis: Axis, quote_faults: bool = True) -> list[Trace]:
    """Plotly annotations. Each names the fault whose fix gained most, and has all of the round's faults on hover."""
    points = {point.round: point for point in (*predicted_points(history, axis), *validation_points(history, axis))}
    faults: dict[int, dict[int, None]] = {}
    lacking = unconfirmed(history)
    for rise in rises(history):
        check = history.rounds[rise.round].check
        fixed = [fault for m in rise.mutations if m not in lacking for fault in credited_faults(history, m)]
        if fixed and rise.round in points and not (check and check.outcome == "lost"):
            faults.setdefault(rise.round, {}).update(dict.fromkeys(fixed))

    def named(fault: int, width: int) -> str:
        words = f": {history.first_found[fault].text}" if quote_faults else ""
        lines = textwrap.wrap(f"Fault {fault + 1}{words}", width, max_lines=2, placeholder="…")
        return "<br>".join(html.escape(line, quote=False) for line in lines)

    labels = []
    widest = max([LEAST_ROUNDS if axis == "round" else 0, *(_at(turn, axis) for turn in history.rounds)])
    for place, (number, (first, *others)) in enumerate(faults.items()):
        point = points[number]
        is_quoted = place < len(LANES)
        text = named(first, LABEL_WIDTH) if is_quoted else f"Fault {first + 1}"
        if others:
            text += f"<br>and {'faults' if others[1:] else 'fault'} {', '.join(str(fault + 1) for fault in others)}"
        side = {"xanchor": "left", "ax": 20} if point.x <= 0.7 * widest else {"xanchor": "right", "ax": -20}
        height = {"ayref": "y", "ay": LANES[place]} if is_quoted else {"ay": 30 + 36 * (place % 2)}
        hover = "<br>".join(named(fault, HOVER_WIDTH) for fault in (first, *others))
        labels.append({"x": point.x, "y": point.score, "text": text, "hovertext": hover, **side, **height, **_LABEL})
    return labels


def runs_chart(histories: Mapping[str, History], axis: Axis = "calls", score: str = "Validation") -> go.Figure:
    """One kind of score of several runs, by the name to show for each."""
    styles = zip(cycle(AGENT_COLOURS), cycle(SYMBOLS))
    traces = [
        trace
        for (name, history), style in zip(histories.items(), styles, strict=False)
        for trace in _banded(html.escape(name, quote=False), SCORES[score](history, axis), *style)
    ]
    layout = _layout(axis, False, 300)
    layout["yaxis"]["title"] = f"{score} score"
    return go.Figure(traces, layout)


_OUTCOMES = {
    "promoted": "became the champion",
    "kept": "the champion stayed",
    "lost": "did worse, and was given up",
    "open": "still being checked",
}
_LABEL = {
    "align": "left",
    "arrowcolor": GREY,
    "arrowwidth": 1,
    "bgcolor": "rgba(133,139,152,0.16)",
    "borderpad": 3,
    "font": {"size": 12},
}
_FIXED = {"fixedrange": True, "automargin": False}  # Plotly draws a figure again for each margin that it fits.


def _at(turn: Round, axis: Axis) -> float:
    """Cached replies count at their price, so that runs can be compared. Store format 1 has only what was paid."""
    last = next((step for step in reversed(turn.steps) if step.stage != "test"), Event())
    return {"round": turn.number, "calls": last.calls, "cost": last.worth.dollars or last.cost}[axis]


def _within_scale(guess: Estimate) -> tuple[float, float, float]:
    mean, low, high = (min(1, max(0, guess.mean + z * guess.sd)) for z in (0, -Z, Z))
    return mean, low, high


def _faint(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def _banded(name: str, points: Sequence[Point], colour: str, symbol: str, dash: str = "solid") -> list[Trace]:
    if not points:
        return []
    xs = [point.x for point in points]
    band = {
        "x": xs + xs[::-1],
        "y": [point.high for point in points] + [point.low for point in reversed(points)],
        "mode": "lines",
        "fill": "toself",
        "fillcolor": _faint(colour, 0.09 if colour == GREY else 0.14),
        "line": {"width": 0 if len(points) > 1 else 8, "color": _faint(colour, 0.25)},
        "hoverinfo": "skip",
        "showlegend": False,
        "legendgroup": name,
    }
    line = {
        "name": name,
        "legendgroup": name,
        "x": xs,
        "y": [point.score for point in points],
        "customdata": [point.round for point in points],
        "text": [f"{point.low:.0%} to {point.high:.0%}<br>{point.note}" for point in points],
        "mode": "lines+markers",
        "line": {"color": colour, "dash": dash, "width": 1 if name == "Training" else 2.5},
        "marker": {"symbol": symbol, "size": 9 if len(points) < 25 else 6},
        "hovertemplate": "Round %{customdata}: %{y:.0%}<br>95% band: %{text}",
    }
    return [band, line]


def _layout(axis: Axis, simulated: bool, height: int) -> dict[str, Any]:
    return {
        "height": height,
        "margin": {"l": 72, "r": 10, "t": 40, "b": 54},
        "showlegend": True,
        "legend": {"orientation": "h", "yanchor": "bottom", "y": 1.01, "x": 0},
        "hovermode": "closest",
        "xaxis": {"title": AXES[axis] + " (simulated)" * simulated, "zeroline": False, **_FIXED},
        "yaxis": {"title": "Score", "range": (-0.03, 1.03), "tickformat": ".0%", "zeroline": False, **_FIXED},
    }
