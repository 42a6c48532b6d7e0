"""Compare a new pipeline or model with the one in use, as a gate before a release."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from mapro_core.data.rows import Row
from mapro_core.errors import InputError, MaproError
from mapro_core.execution.breakdown import breakdown
from mapro_core.execution.rollout import Rollout
from mapro_core.execution.scoring import raised_note, unscored
from mapro_core.models.budget import Caps
from mapro_core.models.calls import Reply, Request
from mapro_core.models.gate import Gate
from mapro_core.models.ledger import Spend, total
from mapro_core.pipeline.checks import wanted_columns
from mapro_core.runs.comparing.losses import Finding, Scores, check_margin, decide, measure
from mapro_core.runs.news import announce_tools, news
from mapro_core.runs.results.details import PairedResult, RowChange, paired_details
from mapro_core.runs.results.report import setup_notes
from mapro_core.runs.scoring.evaluation import Evaluator, OnRows, why_none_was_scored
from mapro_core.runs.services.setup_checks import check_metric
from mapro_core.runs.setting_up.arguments import Arguments, PipelineLike, source_from
from mapro_core.runs.setup import Model, Models, Setup
from mapro_core.runs.workspace import Workspace

OLD, NEW = 0, 1  # The sides.
MOST_REPEATS = 20
REPEAT_DRAWS = 1_000_000  # Added to a request's `draw` for each repeat, clear of every other use of it.
BATCH_PER_SLOT = 8  # rows for each call in flight. The sides take turns, so a spent cap leaves few rows with only one.


@dataclass(frozen=True)
class Side:
    """One of the two things compared. Both have the same rows, each read as its pipeline needs them."""

    setup: Setup
    rows: Sequence[Row]


@dataclass(frozen=True)
class Check(PairedResult):
    """`before` and `after` are mean scores on the `rows` that both sides have a score for.

    Where rows were repeated, a rollout in `tested` has its row's mean score, and the breakdowns are of the first pass.
    """

    finding: Finding
    repeats: int
    spend: Spend
    simulated: bool
    notes: tuple[str, ...]

    @property
    def before(self) -> float:
        return self.finding.comparison.before

    @property
    def after(self) -> float:
        return self.finding.comparison.after

    @property
    def interval(self) -> tuple[float, float]:
        return self.finding.comparison.interval

    @property
    def passed(self) -> bool:
        return self.finding.outcome == "passed"

    @property
    def verdict(self) -> str:
        return self.finding.verdict

    def to_json(self) -> dict[str, Any]:
        return {
            "before": self.before,
            "after": self.after,
            "interval": list(self.interval),
            "fixed": len(self.fixed),
            "broken": len(self.broken),
            "passed": self.passed,
            "verdict": self.verdict,
            "rows": self.finding.comparison.rows,
            "unscored": self.finding.comparison.unscored,
            "margin": self.finding.margin,
            "repeats": self.repeats,
            "calls": self.spend.calls,
            "cost": None if self.spend.unpriced else self.spend.cost,
            "simulated": self.simulated,
            "notes": list(self.notes),
            **self.details_json(),
        }


def sides(given: Arguments, against: PipelineLike | None, against_model: str | Model | None) -> tuple[Side, Side]:
    """The old and the new. Only the agents' model may differ, so that one grader scores both."""
    old_models = [given.placed(against_model, given.model)] if against_model else []
    new = Side(given.setup(old_models), given.rows())
    source = given.source if against is None else source_from(against, given.pipeline_encoding)
    models = new.setup.models
    if old_models:
        effort = old_models[0].effort or models.playing("agent").effort
        models = Models(models.default, {**models.roles, "agent": replace(old_models[0], effort=effort)})
    else:
        kept = {agent: model for agent, model in models.agents.items() if agent in source.pipeline.names}
        models = replace(models, agents=kept)
    rows = new.rows
    if set(wanted_columns(source.pipeline)) != set(wanted_columns(new.setup.pipeline)):
        rows = replace(given, pipeline=source).rows()
    return Side(replace(new.setup, source=source, models=models), rows), new


def check_on(
    workspace: Workspace,
    old: Side,
    new: Side,
    repeats: int | None = None,
    margin: float | None = None,
    on_rows: OnRows | None = None,
) -> Check:
    """The caps of `new` cover both sides. With no `repeats`, rows are repeated only if that could settle a doubt."""
    if repeats is not None and not 1 <= repeats <= MOST_REPEATS:
        raise InputError(f"The number of repeats is {repeats}. Give a number from 1 to {MOST_REPEATS}.")
    check_metric(new.setup)
    places = _distinct(new.rows)
    check_margin(margin, len(places))
    both = _BothSides(workspace, old, new, on_rows)
    announce_tools(new.setup if new.setup.pipeline.tools else old.setup, 2 * len(places) * (repeats or 1))
    # In the order of their hashes, so that a spent cap leaves a fair sample.
    passes = measure(both.scores, sorted(places, key=lambda place: new.rows[place].id), repeats, margin)
    rollouts, tested = both.rollouts(), [both.change(place) for place in places]
    details = paired_details(new.setup.pipeline, new.setup.metric, tested, rollouts)
    if passes > 1 or old.rows is not new.rows:  # Those in `tested` then stand for several, or are of other columns.
        details["breakdown_before"] = breakdown(both.first_pass(OLD), old.rows, old.setup.metric)
        details["breakdown"] = breakdown(both.first_pass(NEW), new.rows, new.setup.metric)
    finding = decide([(change.before.score, change.after.score) for change in tested], margin)
    if finding is None:
        raise MaproError(f"No row could be scored on both sides. {why_none_was_scored(details['setbacks'])}")
    notes = setup_notes(new.setup) + raised_note(rollouts)
    if copies := len(new.rows) - len(places):
        notes.append(f"{copies:,} rows are exact copies of others, and were left out.")
    if passes > 1:
        why = "" if repeats else "Replies vary and one pass left a doubt. "
        most = "up to " if both.is_spent else ""
        notes.append(f"{why}Each row's score is its mean over {most}{passes} passes.")
    if both.is_spent:
        notes.append("The budget was spent before every rollout was made. Raise --max-calls or --max-cost.")
    return Check(finding, passes, both.spend, new.setup.simulated, tuple(notes), **details)


class _RepeatingGate(Gate):
    """Gives the agents new replies in each repeat, and not the cached ones."""

    repeat = 0

    def ask(self, request: Request) -> Reply:
        if request.role == "agent":
            request = replace(request, draw=request.draw + self.repeat * REPEAT_DRAWS)
        return super().ask(request)


class _BothSides:
    """Runs both sides under one cap, and keeps each row's rollouts."""

    def __init__(self, workspace: Workspace, old: Side, new: Side, on_rows: OnRows | None) -> None:
        self._sides, self._on_rows = (old, new), on_rows
        self._evaluators = [Evaluator(workspace, side.setup, side.rows, _RepeatingGate) for side in self._sides]
        self._caps = [evaluator.gate.caps for evaluator in self._evaluators]
        self._rollouts: dict[tuple[int, int], dict[int, Rollout]] = {}  # by side and place, then by repeat
        self.is_spent = False

    @property
    def spend(self) -> Spend:
        return total(evaluator.spend for evaluator in self._evaluators)

    def scores(self, places: Sequence[int], repeat: int) -> list[Scores]:
        """Both sides' scores on each row, as far as the caps allow. What has been run is not run again."""
        waiting = [place for place in places if repeat not in self._rollouts.get((NEW, place), {})]
        size = BATCH_PER_SLOT * self._sides[NEW].setup.concurrency
        done = 0
        if repeat and waiting and not self.is_spent:
            news.info("Asking again, in pass %d:", repeat + 1)
        while done < len(waiting) and not self.is_spent:
            row_calls = sum(evaluator.executor.rollout_calls for evaluator in self._evaluators)
            fitting = (self._caps[NEW].calls - self.spend.calls) // row_calls
            batch = waiting[done : done + max(1, min(size, fitting))]
            done_by_old = self._run_side(OLD, batch, repeat)
            done += len(self._run_side(NEW, done_by_old, repeat))
            if self._on_rows:
                self._on_rows(done, len(waiting))
        return [(self._score(OLD, place, repeat), self._score(NEW, place, repeat)) for place in places]

    def rollouts(self) -> list[Rollout]:
        return [rollout for repeats in self._rollouts.values() for rollout in repeats.values()]

    def first_pass(self, side: int) -> list[Rollout]:
        return [repeats[0] for (its_side, _), repeats in self._rollouts.items() if its_side == side]

    def change(self, place: int) -> RowChange:
        """Of a row's several rollouts, each side shows the one that most differs from the other side's."""
        before, after = self._representative(OLD, place, max), self._representative(NEW, place, min)
        change = RowChange(self._sides[NEW].rows[place], before, after)
        if change.gain > 0:
            return RowChange(change.row, self._representative(OLD, place, min), self._representative(NEW, place, max))
        return change

    def _run_side(self, side: int, places: Sequence[int], repeat: int) -> Sequence[int]:
        """The places that the caps allowed."""
        evaluator, caps = self._evaluators[side], self._caps[side]
        other_side = self._evaluators[NEW if side == OLD else OLD].spend
        calls, cost = caps.calls - other_side.calls, (caps.cost or math.inf) - other_side.cost
        made = []
        if calls > 0 and cost > 0:
            assert isinstance(evaluator.gate, _RepeatingGate)
            evaluator.gate.caps = Caps(calls, None if caps.cost is None else cost)
            evaluator.gate.repeat = repeat
            made = evaluator.roll_out([evaluator.prompts], [self._sides[side].rows[place] for place in places])
        for place, (rollout,) in zip(places, made, strict=False):
            self._rollouts.setdefault((side, place), {})[repeat] = rollout
        if len(made) < len(places):
            self.is_spent = True
        return places[: len(made)]

    def _score(self, side: int, place: int, repeat: int) -> float | None:
        rollout = self._rollouts.get((side, place), {}).get(repeat)
        return rollout.score if rollout else None

    def _representative(self, side: int, place: int, pick: Callable[[list[float]], float]) -> Rollout:
        """The rollout with the picked score, given the mean score of all."""
        rollouts = list(self._rollouts.get((side, place), {}).values())
        scores = [rollout.score for rollout in rollouts if rollout.score is not None]
        if not scores:
            return rollouts[0] if rollouts else unscored(self._sides[side].rows[place], (), "The budget was spent.")
        return replace(next(rollout for rollout in rollouts if rollout.score == pick(scores)), score=fmean(scores))


def _distinct(rows: Sequence[Row]) -> list[int]:
    """The places of the rows, less exact copies: these get the same replies, and would count as more evidence."""
    first: dict[tuple[str, str], int] = {}
    for place, row in enumerate(rows):
        first.setdefault((row.id, json.dumps(row.target, sort_keys=True, default=str)), place)
    return list(first.values())
