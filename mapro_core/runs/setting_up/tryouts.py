"""Small trials before a run: a model, one row, a metric."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from contextvars import copy_context
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

from mapro_core.data.rows import Row, Splits
from mapro_core.errors import InputError, MaproError
from mapro_core.execution.rollout import Rollout
from mapro_core.models.budget import BudgetError
from mapro_core.models.calls import Reply, Request, UnansweredError
from mapro_core.models.cost import Bill
from mapro_core.models.gate import Gate
from mapro_core.models.ledger import Spend
from mapro_core.models.prices import Price
from mapro_core.models.retries import Retries
from mapro_core.pipeline.graph import Pipeline
from mapro_core.practice.provider import PracticeProvider
from mapro_core.runs.scoring.evaluation import Evaluator
from mapro_core.runs.services.funds import funds
from mapro_core.runs.services.practice_rows import with_sample_answers
from mapro_core.runs.services.setup_checks import check_metric
from mapro_core.runs.services.silent_advisers import WatchedAdvisers, warnings_for
from mapro_core.runs.setup import Model, Setup
from mapro_core.runs.workspace import Workspace
from mapro_core.search.advisers.usefulness import AdviserError
from mapro_core.search.context import Search, Services
from mapro_core.search.history import History
from mapro_core.search.methods.mapro import MAPRO
from mapro_core.search.records import Trial
from mapro_core.search.spending import Budget, Measured, measure
from mapro_core.search.steering.decisions import Steering
from mapro_core.search.steps import Blamed, Stage, Surveyed
from mapro_core.search.task import Task

GREETING = Request("agent", "Answer in one word.", "Say hello.", max_tokens=16)
GREETING_SECONDS = 30.0  # A local server may have to load the model first.
WATCH_SECONDS = 0.5
TRIED_ROWS = 3
PRACTICE_ROWS = 20

Result = TypeVar("Result")
Watch = Callable[[str | None], None]
"""Told again and again, on the caller's thread, what holds the work up, if anything does."""


@dataclass(frozen=True)
class ModelCheck:
    """`seconds` and `reply` are those of the one short call, if it was asked for."""

    identity: str
    price: Price | None
    seconds: float | None = None
    reply: str | None = None


class Exchange(NamedTuple):
    request: Request
    reply: Reply | None


@dataclass(frozen=True)
class Tryout:
    exchanges: tuple[Exchange, ...]
    rollout: Rollout


@dataclass(frozen=True)
class TriedRows:
    """`measured` is None if no row was scored. `warnings` count the setbacks, and name an adviser that failed."""

    rows: tuple[Row, ...]
    rollouts: tuple[Rollout, ...]
    spend: Spend
    measured: Measured | None
    warnings: tuple[str, ...]


def can_practise(pipeline: Pipeline, rows: Sequence[Row]) -> bool:
    """Whether the practice model can play the pipeline, going by the first few rows."""
    try:
        PracticeProvider(pipeline, with_sample_answers(pipeline, rows[:PRACTICE_ROWS]))
    except InputError:
        return False
    return True


def check_model(workspace: Workspace, model: Model, ask: bool = False, watch: Watch | None = None) -> ModelCheck:
    """Raise MaproError if the server, the key or the name is wrong. This is free, unless `ask` adds one short call."""
    if model.simulated:
        return ModelCheck("practice (simulated)", None)
    provider = workspace.memory.connect(model)
    provider.check()
    price = model.price or provider.price
    if not ask:
        return ModelCheck(provider.identity, price)
    gate, began = Gate(provider, retries=Retries(attempts=2, unsent_attempts=1)), time.monotonic()
    try:
        reply = watched(gate, lambda: gate.ask(GREETING), watch, GREETING_SECONDS)
    except UnansweredError as error:
        raise MaproError(str(error)) from None
    return ModelCheck(provider.identity, price, time.monotonic() - began, reply.text)


def try_row(
    workspace: Workspace, setup: Setup, row: Row, rows: Sequence[Row] = (), watch: Watch | None = None
) -> Tryout:
    """One rollout and its exact requests. `rows` give the metric its labels. With no metric it is unscored."""
    exchanges: list[Exchange] = []

    class RecordingGate(Gate):
        def ask(self, request: Request) -> Reply:
            reply = None
            try:
                reply = super().ask(request)
            finally:
                exchanges.append(Exchange(request, reply))
            return reply

    evaluator = Evaluator(workspace, setup, rows if row in rows else (*rows, row), RecordingGate)
    made = watched(evaluator.gate, lambda: evaluator.roll_out([evaluator.prompts], [row]), watch)
    if not made:
        calls = evaluator.executor.rollout_calls
        raise InputError(f"One row takes {calls} calls, which the cap does not allow. Raise it.")
    [[rollout]] = made
    return Tryout(tuple(exchanges), rollout)


def try_rows(workspace: Workspace, setup: Setup, splits: Splits, watch: Watch | None = None) -> TriedRows:
    """The starting prompts on the rows with which a run begins, so that it does not pay for them again."""
    check_metric(setup)
    rows = tuple(setup.task(splits).train_rows.values())[:TRIED_ROWS]
    evaluator, began = Evaluator(workspace, setup, splits.all), time.monotonic()
    advisers = WatchedAdvisers(evaluator.gate)

    def work() -> tuple[tuple[Rollout, ...], Measured | None]:
        rollouts = tuple(rollout for (rollout,) in evaluator.roll_out([evaluator.prompts], rows))
        if not rollouts:
            raise InputError("The caps do not allow even one row. Raise --max-calls or --max-cost.")
        if not (measured := measure(rollouts)):
            return rollouts, None
        if evaluator.spend.calls >= measured.cost.calls:  # Replies from the cache say nothing about time.
            measured = replace(measured, seconds=(time.monotonic() - began) / measured.cost.calls)
        with suppress(BudgetError):
            _advise_once(evaluator, advisers, setup.task(Splits(rows, (), ())), rollouts)
        advisers.forget_failures()
        return rollouts, replace(measured, written=advisers.written)

    rollouts, measured = watched(evaluator.gate, work, watch)
    warnings = warnings_for(rollouts, advisers.outcomes)
    return TriedRows(rows[: len(rollouts)], rollouts, evaluator.spend, measured, warnings)


def _advise_once(evaluator: Evaluator, advisers: WatchedAdvisers, task: Task, rollouts: Sequence[Rollout]) -> None:
    """Ask the blamer and the mutator about the rows that failed. Where replies are short, these two cost most."""
    history, services = History(task.pipeline), Services(evaluator.executor, advisers, evaluator.gate.roster)
    history.add(Surveyed(trials=tuple(Trial(history.start, "train", rollout) for rollout in rollouts)))
    stages: tuple[Stage, ...] = ("blame", "mutate")
    for stage in stages:
        budget = Budget(task, history, services.roster, funds(evaluator.gate.caps), Bill())
        try:
            step = MAPRO.stages[stage](Search(task, MAPRO, history.draft(), Steering(), services, budget, 1, stage))
        except AdviserError:
            return
        if not isinstance(step, Blamed):
            return
        history.add(replace(step, round=1))


def watched(gate: Gate, work: Callable[[], Result], watch: Watch | None, limit: float = math.inf) -> Result:
    """Work on another thread. The calls are given up if `watch` raises, or after `limit` seconds."""
    pool, deadline = ThreadPoolExecutor(1), time.monotonic() + limit
    future = pool.submit(copy_context().run, work)
    try:
        while not wait([future], WATCH_SECONDS).done:
            if time.monotonic() > deadline:
                trouble = gate.trouble() or "It may be busy, or still loading the model."
                raise MaproError(f"The model gave no answer in {limit:g} s. {trouble} Check --base-url, or test again.")
            if watch:
                watch(gate.trouble())
        return future.result()
    finally:
        gate.cancel()
        pool.shutdown(wait=False)
