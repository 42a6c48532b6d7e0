"""Score prompts on rows, outside any run."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from mapro_core.data.rows import Row
from mapro_core.errors import InputError
from mapro_core.execution.breakdown import Breakdown, breakdown
from mapro_core.execution.executor import PipelineExecutor
from mapro_core.execution.rollout import Rollout
from mapro_core.execution.scoring import check_own_code, raised_note, unscored
from mapro_core.execution.setbacks import Setback, setbacks
from mapro_core.models.budget import BudgetError
from mapro_core.models.calls import Role
from mapro_core.models.gate import Gate
from mapro_core.models.ledger import Spend, total
from mapro_core.models.moved_agents import moved
from mapro_core.models.preflight import check_settings
from mapro_core.models.roster import Roster
from mapro_core.pipeline.graph import Edge
from mapro_core.runs.news import announce_tools, telling_trouble
from mapro_core.runs.results.details import (
    breakdown_json,
    rollout_json,
    row_json,
    setbacks_json,
    shares_json,
    shares_of,
)
from mapro_core.runs.results.report import setup_notes
from mapro_core.runs.services.live import check_reachable, executor_for, roster_for
from mapro_core.runs.services.setup_checks import check_metric, check_rows
from mapro_core.runs.services.threads import map_in_threads
from mapro_core.runs.setup import Model, Setup
from mapro_core.runs.storage import Storage
from mapro_core.search.statistics import mean_band
from mapro_core.store.calls import StoredCache
from mapro_core.store.evaluations import EvaluationLedger

SCORING_ROLES: tuple[Role, ...] = ("agent", "grader")  # No adviser is called, so none needs a key.

BATCH = 1000  # the most rows that are queued at once
DECIMALS = 12  # A score that equals a threshold must not miss it by the error of floats.
EARLY_ROWS = 12  # If the user's code is broken on so many, the rest are not paid for.
OnRows = Callable[[int, int], None]
"""Told how many rows are done, and how many there are."""


@dataclass(frozen=True)
class Evaluation:
    """A rollout for each of the `chosen` rows. `score` is the mean of those that were scored, if any was."""

    chosen: tuple[Row, ...]
    rollouts: tuple[Rollout, ...]
    spend: Spend
    simulated: bool
    notes: tuple[str, ...]
    setbacks: tuple[Setback, ...]
    shares: Mapping[Edge, float]
    breakdown: Breakdown
    fail_under: float | None = None

    @property
    def scores(self) -> list[float]:
        return [rollout.score for rollout in self.rollouts if rollout.score is not None]

    @property
    def score(self) -> float | None:
        return fmean(self.scores) if self.scores else None

    @property
    def interval(self) -> tuple[float, float] | None:
        return mean_band(self.scores)[1:] if self.scores else None

    @property
    def rows(self) -> int:
        return len(self.rollouts)

    @property
    def unscored(self) -> int:
        return self.rows - len(self.scores)

    @property
    def passed(self) -> bool | None:
        """Whether the score reaches `fail_under`, whatever the unscored rows would have scored. None without one."""
        if self.fail_under is None:
            return None
        return bool(self.scores) and round(math.fsum(self.scores) / self.rows, DECIMALS) >= self.fail_under

    @property
    def results(self) -> list[dict[str, Any]]:
        """Each row's input, output, score and the answer that was read, in the order of the data."""
        return [row_json(row) | rollout_json(rollout) for row, rollout in zip(self.chosen, self.rollouts, strict=True)]

    def to_json(self) -> dict[str, Any]:
        shown = {name: getattr(self, name) for name in ("score", "rows", "unscored", "interval", "simulated", "notes")}
        return {
            **shown,
            "passed": self.passed,
            "calls": self.spend.calls,
            "cost": None if self.spend.unpriced else self.spend.cost,
            "setbacks": setbacks_json(self.setbacks),
            "branches": shares_json(self.shares),
            "breakdown": breakdown_json(self.breakdown),
            "results": self.results,
        }


class Evaluator:
    """A checked set-up with a gate of its own, under the set-up's caps. `rows` are all that the metric should know."""

    def __init__(self, storage: Storage, setup: Setup, rows: Sequence[Row], gate_type: type[Gate] = Gate) -> None:
        check_rows(setup, rows)
        self.prompts = setup.pipeline.prompts
        scoring: dict[Role, Model] = {
            role: model for role, model in setup.models.roles.items() if role in SCORING_ROLES
        }
        roster = roster_for(replace(setup.models, roles=scoring), setup.pipeline, rows, storage.memory)
        self.gate = gate_outside_a_run(storage, setup, roster, gate_type)
        self.executor = executor_for(setup, rows, self.gate, storage.memory, database=storage.database)
        self._unchecked_settings = self.executor.settings()
        check_reachable(roster)
        if isinstance(self.executor, PipelineExecutor):
            self.executor.toolbox.check()

    @property
    def spend(self) -> Spend:
        return total(self.gate.spend().values())

    def roll_out(
        self,
        prompt_sets: Sequence[Mapping[str, str]],
        rows: Sequence[Row],
        on_rows: OnRows | None = None,
        models: Sequence[Mapping[str, str]] = (),
    ) -> list[list[Rollout]]:
        """Row by row, each set's rollout, for as many of the first rows as the caps allow.

        `models` has, for each set, the agents that it moves to another model.
        """
        done: list[list[Rollout]] = []
        finished: list[Rollout] = []  # in the order in which they ended
        sets = list(zip(prompt_sets, models or [{}] * len(prompt_sets), strict=True))

        def run_row(row: Row) -> list[Rollout] | None:
            try:
                rollouts = [self._rollout(prompts, moves, row) for prompts, moves in sets]
            except BudgetError:
                return None
            finished.append(rollouts[-1])
            if len(finished) >= EARLY_ROWS:
                check_own_code(finished[:EARLY_ROWS])
            if on_rows:
                on_rows(len(finished), len(rows))
            return rollouts

        self._check_settings_once()
        # Whole rows at a time, so that the last calls are not spread over rollouts that none of them can finish.
        row_calls = self.executor.rollout_calls * len(prompt_sets)
        while len(done) < len(rows):
            fitting = max(1, min(BATCH, (self.gate.caps.calls - self.gate.sent) // row_calls))
            with telling_trouble(self.gate.trouble):
                batch = map_in_threads(self.gate, run_row, rows[len(done) : len(done) + fitting])
            allowed = batch[: batch.index(None)] if None in batch else batch
            done += filter(None, allowed)
            if len(allowed) < len(batch):  # A cap is spent.
                break
        check_own_code(finished)
        return done

    def _rollout(self, prompts: Mapping[str, str], models: Mapping[str, str], row: Row) -> Rollout:
        with moved(models):
            return self.executor.rollout(prompts, row)

    def _check_settings_once(self) -> None:
        if self._unchecked_settings:
            with telling_trouble(self.gate.trouble), suppress(BudgetError):  # The first row meets the same cap.
                check_settings(self.gate, self._unchecked_settings)
            self._unchecked_settings = []


def gate_outside_a_run(storage: Storage, setup: Setup, roster: Roster, gate_type: type[Gate] = Gate) -> Gate:
    """Under the set-up's caps. Its replies are stored, and outlive every run."""
    caps = roster.caps(setup.max_calls, setup.max_cost)
    cache, ledger = StoredCache(storage.database), EvaluationLedger(storage.database)
    return gate_type(roster, caps, cache=cache, ledger=ledger, concurrency=setup.concurrency)


def why_none_was_scored(found: Sequence[Setback]) -> str:
    return found[0].text if found else "The cap is too small for one: raise it."


def evaluate_on(
    storage: Storage, setup: Setup, rows: Sequence[Row], most: int | None = None, on_rows: OnRows | None = None
) -> Evaluation:
    """Rows are taken in the order of their hashes, so that `most` or a spent cap leaves a fair sample."""
    check_metric(setup)
    if most is not None and most < 1:
        raise InputError(f"The number of rows to score is {most}. Give 1 or more.")
    places = sorted(range(len(rows)), key=lambda place: rows[place].id)[:most]
    evaluator = Evaluator(storage, setup, rows)
    announce_tools(setup, len(places))
    played = evaluator.roll_out([evaluator.prompts], [rows[place] for place in places], on_rows)
    found = {place: rollout for place, (rollout,) in zip(places, played, strict=False)}
    notes = setup_notes(setup)
    if len(found) < len(places):
        notes.append(f"The budget was spent after {len(found)} of {len(places)} rows; the rest are unscored.")
    notes += raised_note(found.values())
    places.sort()
    rollouts = tuple(found.get(place) or unscored(rows[place], (), "The budget was spent.") for place in places)
    chosen = tuple(rows[place] for place in places)
    return Evaluation(
        chosen,
        rollouts,
        evaluator.spend,
        setup.simulated,
        tuple(notes),
        tuple(setbacks(found.values())),
        shares_of(setup.pipeline, rollouts),
        breakdown(rollouts, rows, setup.metric),
    )
