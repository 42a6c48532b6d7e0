import math
import re
from dataclasses import replace

import pytest

from mapro_core.execution.rollout import Rollout
from mapro_core.figures.results.gains import gain_chart
from mapro_core.figures.results.trajectory import runs_chart, trajectory
from mapro_core.figures.run.judge_gauge import judge_gauge
from mapro_core.models.cost import Cost
from mapro_core.pipeline.graph import Agent, Pipeline
from mapro_core.search import steps
from mapro_core.search.history import History
from mapro_core.search.records import (
    Candidate,
    Check,
    Comparison,
    Estimate,
    Evidence,
    PoolJudgement,
    Selection,
    Tables,
    Trial,
)
from tests.figures import rounds


def trials(prompts, split, *scores):
    return tuple(Trial(prompts, split, Rollout(f"row{i}", (), "", score)) for i, score in enumerate(scores))


TABLES = Tables({"a": (0.5, 1.0)}, ())
PIPELINE = Pipeline("p", (Agent("a", "Start."),), (), "a")
SELECTION = Selection({"a": (0, 1)}, TABLES, TABLES, (1,), 0.8, predicted=Estimate(0.9, 0.1))
STEPS = [
    steps.Surveyed(
        candidates=(Candidate(1, "a", "Better.", "given"),), trials=trials((0,), "train", 1, 0, None), calls=3
    ),
    steps.Tried(round=1, trials=trials((1,), "train", 1, 1), evidence={1: Evidence(True, ("row1",), ("row1",))}),
    steps.Scored(round=1, judgements=(PoolJudgement("a", (0, 1), "row0", "", ("", ""), (0.5, 1.0), ("", "")),)),
    steps.Selected(round=1, selection=SELECTION),
    steps.Checked(
        round=1,
        trials=trials((0,), "validation", 0, 0, 0, 1) + trials((1,), "validation", 1, 1, 0, 1),
        check=Check((1,), 4, 0.25, 0.75, "promoted"),
        calls=11,
        cost=0.1,
        worth=Cost(dollars=0.5),
    ),
    steps.Tested(round=1, trials=trials((1,), "test", 0, 0), calls=13, worth=Cost(dollars=0.7)),
]
HISTORY = History(PIPELINE, STEPS)


def lines(charts):
    drawn = [series for chart in charts for series in chart.series if series.points]
    return {each.name: ([point.x for point in each.points], [point.y for point in each.points]) for each in drawn}


@pytest.mark.parametrize(("axis", "first", "last"), [("round", 0, 1), ("calls", 3, 11), ("cost", 0, 0.5)])
def test_the_trajectory_leaves_out_unscored_rows_targeted_trials_and_the_final_test(axis, first, last):
    assert lines(trajectory(HISTORY, axis)) == {
        "Training": ([first], [0.5]),
        "Predicted": ([last], [0.9]),
        "Validation": ([first, last], [0.25, 0.75]),
        "Judged joint score": ([last], [math.log10(0.8)]),
    }


def test_a_round_with_no_steps_has_no_point_and_one_with_no_judge_has_no_judged_score():
    drawn = lines(trajectory(History(PIPELINE, [*STEPS[:-1], steps.Selected(round=3, selection=SELECTION)])))
    assert drawn["Predicted"][0] == [1, 3]
    assert drawn["Judged joint score"][0] == [1]


def test_every_point_names_its_round_and_no_band_leaves_the_scale():
    scores, judged = trajectory(HISTORY, "calls")
    opened = [[point.opens for point in series.points] for series in (*scores.series, *judged.series)]
    assert opened == [["0"], ["1"], ["0", "1"], ["1"]]
    assert all(0 <= end <= 1 for series in scores.series for point in series.points for end in point.interval)


def test_run_names_stay_text_and_an_interval_is_drawn_in_points():
    assert "&lt;b&gt;x&lt;/b&gt;</span>" in runs_chart({"<b>x</b>": HISTORY}).html
    chart = gain_chart({"<b>x</b>": Comparison((1,), 20, 0, 0.5, 0.75, (-0.05, 0.5))})
    assert "&lt;b&gt;x&lt;/b&gt;" in chart
    assert "+25.0 points" in chart
    zero, bar, middle, *_ = map(float, re.findall(r"left:([\d.]+)%", chart))
    assert (middle - zero) / (zero - bar) == pytest.approx(5, rel=0.02)


def test_the_gauge_keeps_its_band_on_the_dial():
    assert re.findall(r"(-?\d+)deg", judge_gauge(Estimate(0.9, 0.3)))[1:] == ["108", "160", "164", "180"]


def test_a_rise_names_the_faults_that_were_fixed_there_unless_it_was_lost():
    adopting = replace(rounds.ADOPTING[-1], selection=replace(rounds.SELECTION, predicted=Estimate(0.9, 0.1)))
    history = rounds.after([*rounds.ASKING, adopting])
    (label,) = trajectory(history)[0].callouts
    assert (label.x, label.y, label.text) == (1, 0.9, "Fault 2: It hedges.\nand fault 1")
    assert "It rambles." in label.hover
    assert "It " not in trajectory(history, quote_faults=False)[0].html
    history.add(steps.Checked(round=1, check=Check(rounds.CHOSEN, 8, 0.5, 0.1, "lost")))
    assert not trajectory(history)[0].callouts


@pytest.mark.parametrize(("second", "ticks"), [(0.34, ("0.31", "0.34")), (0.311, ("0.31",))])
def test_the_judged_axis_never_repeats_a_label(second, ticks):
    judged = [
        step
        for number, score in ((1, 0.31), (2, second))
        for step in (
            replace(STEPS[2], round=number),
            steps.Selected(round=number, selection=replace(SELECTION, judged_score=score)),
        )
    ]
    _, panel = trajectory(History(PIPELINE, [STEPS[0], *judged]))
    assert tuple(panel.y.ticks.values()) == ticks
