"""How scores moved over a run: the trajectory, and several runs on one chart."""

import math
import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import cycle
from typing import Literal

from mapro_core.figures.chart import Axis, Callout, Chart, Point, Series, Symbol, axis_over
from mapro_core.figures.palette import AGENT_COLOURS, BLUE, NEUTRAL, ORANGE, PINK
from mapro_core.search.faults import credited_faults
from mapro_core.search.history import History, Round
from mapro_core.search.outcome import rises, unconfirmed
from mapro_core.search.statistics import Z, mean_band
from mapro_core.search.steps import Blamed, Event, Step, Surveyed, Tried

Along = Literal["round", "calls", "cost"]

AXES: dict[Along, str] = {"round": "Round", "calls": "Model calls", "cost": "Cost ($)"}
SYMBOLS: tuple[Symbol, ...] = ("circle", "square", "diamond", "triangle", "cross", "ring")
SCORE_AXIS = Axis("Score", -0.03, 1.03, {fifth / 5: f"{fifth / 5:.0%}" for fifth in range(6)})
LEAST_ROUNDS = 5  # on the axis
HEIGHT, JUDGED_HEIGHT = 390, 70  # pixels
LABEL_CHARACTERS = 44  # in a line
LABEL_HEIGHTS = (0.1, 0.32, 0.54)
"""Of the first rises' labels. Later rises are small and close together, so they get only their faults' numbers."""

_OUTCOMES = {
    "promoted": "became the champion",
    "kept": "the champion stayed",
    "lost": "did worse, and was given up",
    "open": "still being checked",
}


def training_points(history: History, along: Along) -> dict[int, Point]:
    """By round, the mean of its training rollouts, as long as they are a fair sample.

    Rows that were picked to try a mutation, or by cluster, are not. Nor is any survey after faults were sought.
    """
    points = {}
    for past in history.rounds:
        steps = (step for step in past.steps if not _picks_its_rows(step))
        trials = (trial for step in steps for trial in step.trials if trial.split == "train")
        if scores := [trial.rollout.score for trial in trials if trial.rollout.score is not None]:
            points[past.number] = _point(past, along, *mean_band(scores), f"{len(scores)} rollouts")
        if any(isinstance(step, Blamed) and (step.faults or step.read) for step in past.steps):
            break
    return points


def _picks_its_rows(step: Step) -> bool:
    return (isinstance(step, Tried) and bool(step.evidence)) or (isinstance(step, Surveyed) and step.by_cluster)


def validation_points(history: History, along: Along) -> dict[int, Point]:
    """By round, the starting prompts and then each set that was checked, on all the validation rows that it has run."""
    start = [(past, history.start, "starting prompts") for past in history.rounds[:1] if not past.check]
    checked = [(past, past.check.challenger, _OUTCOMES[past.check.outcome]) for past in history.rounds if past.check]
    return {
        past.number: _point(past, along, *mean_band(scores), f"{len(scores)} rows, {note}")
        for past, prompts, note in (*start, *checked)
        if (scores := list(history.scores("validation", prompts).values()))
    }


def predicted_points(history: History, along: Along) -> dict[int, Point]:
    points = {}
    for past in history.rounds:
        if past.selection and (predicted := past.selection.predicted):
            low, mean, high = (min(1, max(0, predicted.mean + z * predicted.sd)) for z in (-Z, 0, Z))
            points[past.number] = _point(past, along, mean, low, high, "predicted")
    return points


SCORES = {"Validation": validation_points, "Predicted": predicted_points, "Training": training_points}


def trajectory(
    history: History, along: Along = "round", simulated: bool = False, quote_faults: bool = True
) -> list[Chart]:
    """The scores, and under them the judged joint score if there is one. Empty until a row has run.

    A point opens its round. A rise is labelled with the faults fixed there: without `quote_faults`, by number only.
    """
    series = [
        Series("Training", NEUTRAL, "circle", list(training_points(history, along).values()), "thin"),
        Series("Predicted", BLUE, "diamond", list(predicted_points(history, along).values()), "dashed"),
        Series("Validation", ORANGE, "square", list(validation_points(history, along).values()), "solid"),
    ]
    x_axis = _x_axis([history], along, simulated)
    scores = Chart(x_axis, SCORE_AXIS, series, HEIGHT, rise_labels(history, along, quote_faults))
    if judged := _judged_chart(history, along, x_axis):
        return [replace(scores, x=replace(x_axis, title="", ticks={}), height=HEIGHT - JUDGED_HEIGHT), judged]
    return [scores] if any(each.points for each in series) else []


def runs_chart(
    histories: Mapping[str, History], along: Along = "calls", score: str = "Validation", height: int = 230
) -> Chart:
    """One kind of score of several runs, by the name to show for each."""
    series = []
    for (name, history), colour, symbol in zip(histories.items(), cycle(AGENT_COLOURS), cycle(SYMBOLS)):
        points = SCORES[score](history, along).values()
        named = [replace(point, hover=f"{name}\n{point.hover}", opens=None) for point in points]
        series.append(Series(name, colour, symbol, named, "solid"))
    return Chart(_x_axis(histories.values(), along), replace(SCORE_AXIS, title=f"{score} score"), series, height)


def _judged_chart(history: History, along: Along, x_axis: Axis) -> Chart | None:
    """The judged joint score is a product, so its axis is logarithmic."""
    points, ticks = [], {}
    for past in history.rounds:
        if past.judgements and past.selection and (score := past.selection.judged_score):
            hover = f"Round {past.number}: {score:.2g}\nThe product of the chosen rewards"
            points.append(Point(_x(past, along), math.log10(score), hover, opens=str(past.number)))
            ticks[math.log10(score)] = f"{score:.2g}"
    if not points:
        return None
    low, high = min(ticks), max(ticks)
    ends = {low: ticks[low]} if ticks[low] == ticks[high] else {low: ticks[low], high: ticks[high]}
    room = 0.2 * (high - low) if len(ends) > 1 else 1
    series = Series("Judged joint score", PINK, "triangle", points, "dotted")
    return Chart(x_axis, Axis("Judged", low - room, high + room, ends), [series], JUDGED_HEIGHT)


def rise_labels(history: History, along: Along, quote_faults: bool = True) -> list[Callout]:
    """Each names the fault whose fix gained most, and has all of the round's faults on hover."""

    def named(fault: int) -> str:
        return f"Fault {fault + 1}: {history.first_found[fault].text}" if quote_faults else f"Fault {fault + 1}"

    points = predicted_points(history, along) | validation_points(history, along)
    fixed = [(points[number], faults) for number, faults in _fixed_faults(history).items() if number in points]
    labels = []
    for place, (point, (first, *others)) in enumerate(fixed):
        if place < len(LABEL_HEIGHTS):
            text = textwrap.fill(named(first), LABEL_CHARACTERS, max_lines=2, placeholder="…")
            height = LABEL_HEIGHTS[place]
        else:
            text = f"Fault {first + 1}"
            drop = 0.2 if place % 2 else 0.1  # Neighbours alternate, so as not to cover each other.
            height = max(0, point.y - drop)
        if others:
            text += f"\nand {'faults' if len(others) > 1 else 'fault'} {', '.join(str(fault + 1) for fault in others)}"
        labels.append(Callout(point.x, point.y, height, text, "\n".join(map(named, (first, *others)))))
    return labels


def _fixed_faults(history: History) -> dict[int, list[int]]:
    """By round, the faults that its new mutations fixed, unless the validation rows spoke against them."""
    by_round: dict[int, list[int]] = {}
    not_confirmed = unconfirmed(history)
    for rise in rises(history):
        check = history.rounds[rise.round].check
        if check and check.outcome == "lost":
            continue
        for mutation in rise.mutations:
            if mutation not in not_confirmed:
                by_round.setdefault(rise.round, []).extend(credited_faults(history, mutation))
    return {number: list(dict.fromkeys(faults)) for number, faults in by_round.items() if faults}


def _point(past: Round, along: Along, score: float, low: float, high: float, note: str) -> Point:
    hover = f"Round {past.number}: {score:.0%}\n95% band: {low:.0%} to {high:.0%}\n{note}"
    return Point(_x(past, along), score, hover, (low, high), opens=str(past.number))


def _x_axis(histories: Iterable[History], along: Along, simulated: bool = False) -> Axis:
    title = f"{AXES[along]} (simulated)" if simulated else AXES[along]
    places = [0, *(_x(past, along) for history in histories for past in history.rounds)]
    if along == "round":
        places.append(LEAST_ROUNDS)
    return axis_over(title, places, least_step=0 if along == "cost" else 1)


def _x(past: Round, along: Along) -> float:
    """Cached replies count at their price, so that runs can be compared. Store format 1 has only what was paid."""
    last = next((step for step in reversed(past.steps) if step.stage != "test"), Event())
    return {"round": past.number, "calls": last.calls, "cost": last.worth.dollars or last.cost}[along]
