"""The commands as Python functions. Their options are the fields of `Arguments`."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import fields
from pathlib import Path
from typing import Any

from mapro_core.errors import InputError
from mapro_core.execution.functions import Function
from mapro_core.models.budget import DEFAULT_CALLS
from mapro_core.runs import contest
from mapro_core.runs.arguments import Arguments, Data, PipelineLike, rows_from
from mapro_core.runs.evaluation import Evaluation, OnRows, evaluate_on
from mapro_core.runs.fresh import Fresh, compare_on
from mapro_core.runs.report import Report, report
from mapro_core.runs.run import Run
from mapro_core.runs.services import loading_own_code
from mapro_core.runs.setup import Model
from mapro_core.runs.workspace import Workspace
from mapro_core.search.steering import Review
from mapro_core.search.steps import Step

Home = str | Path | None
Watch = Callable[[Run], AbstractContextManager[Callable[[Step], None] | None]]
"""Entered while a run works. What it yields is told of each step."""


def _unwatched(_: Run) -> AbstractContextManager[None]:
    return nullcontext()


def evaluate(
    pipeline: PipelineLike,
    data: Data,
    metric: str | Function,
    model: str | Model,
    *,
    rows: int | None = None,
    home: Home = None,
    on_rows: OnRows | None = None,
    **options: Any,
) -> Evaluation:
    """Score the pipeline's prompts on the data, or on a fair sample of so many `rows`."""
    given = _arguments(pipeline, data, metric, model, options)
    setup, found = given.setup(), given.rows()
    return evaluate_on(_workspace(home, given.executor, metric), setup, found, rows, on_rows)


def optimize(
    pipeline: PipelineLike,
    data: Data,
    metric: str | Function,
    model: str | Model,
    *,
    name: str = "",
    review: bool | Review = False,
    home: Home = None,
    watch: Watch = _unwatched,
    **options: Any,
) -> Report:
    """Create a run and work on it until it ends or, with `review`, until it waits for a person in the app."""
    given = _arguments(pipeline, data, metric, model, options)
    setup, splits = given.setup(), given.splits()
    return _work(_workspace(home, given.executor, metric).create(setup, splits, name, _mode(review)), watch)


def resume(
    run: str,
    *,
    max_calls: int | None = None,
    max_cost: float | None = None,
    review: bool | Review | None = None,
    finish: bool = False,
    executor: Function | None = None,
    metric: Function | None = None,
    home: Home = None,
    watch: Watch = _unwatched,
) -> Report:
    """Go on with a run. `executor` and `metric` are needed only for functions that no file holds, such as lambdas."""
    found = _workspace(home, executor, metric).open(run)
    if max_calls is not None or max_cost is not None:
        found.raise_budget(max_calls, max_cost)
    if review is not None:
        found.set_review(_mode(review))
    if finish:
        found.workspace.store.update(run, finish=True)
    return _work(found, watch)


def compare(
    pipeline: PipelineLike,
    data: Data,
    metric: str | Function,
    model: str | Model,
    *,
    methods: str | Sequence[str] = ("mapro", "paper"),
    seeds: int = 3,
    home: Home = None,
    watch: Watch = _unwatched,
    **options: Any,
) -> contest.Contest:
    """Run each method with so many seeds. The caps cover them all, and each run gets an equal share."""
    given = _arguments(pipeline, data, metric, model, options)
    names = [name.strip().lower() for name in (methods.split(",") if isinstance(methods, str) else methods)]
    setup, splits = given.setup(), given.splits()
    runs = contest.enter(_workspace(home, given.executor, metric), setup, splits, list(filter(None, names)), seeds)
    for run in runs:
        _work(run, watch)
    return contest.results(runs)


def confirm(
    run: str,
    data: Data | None = None,
    *,
    input: str | Sequence[str] | None = None,
    target: str | None = None,
    max_calls: int = DEFAULT_CALLS,
    max_cost: float | None = None,
    executor: Function | None = None,
    metric: Function | None = None,
    home: Home = None,
    on_rows: OnRows | None = None,
) -> Fresh:
    """Compare a run's starting prompts and champion on fresh rows: `data`, or else its unused test rows."""
    found = _workspace(home, executor, metric).open(run)
    rows = None if data is None else rows_from(data, found.pipeline, input, target)
    return compare_on(found, rows, max_calls, max_cost, on_rows)


def _arguments(
    pipeline: PipelineLike, data: Data, metric: str | Function, model: str | Model, options: dict[str, Any]
) -> Arguments:
    known = [field.name for field in fields(Arguments)]
    if unknown := sorted(set(options) - set(known)):
        raise InputError(f"There is no option {unknown[0]!r}. Choose from {', '.join(known[4:])}.")
    return Arguments(pipeline, data, metric, model, **options)


def _workspace(home: Home, executor: str | Function | None, metric: str | Function | None) -> Workspace:
    if loading_own_code.get():
        raise InputError(
            "The file that holds your function starts MAPRO as it is loaded. "
            'Put that call under `if __name__ == "__main__":`.'
        )
    workspace = Workspace(home)
    workspace.memory.executor = executor if callable(executor) else None
    workspace.memory.metric = metric if callable(metric) else None
    return workspace


def _mode(review: bool | Review) -> Review:
    return review if isinstance(review, str) else "all" if review else "none"


def _work(run: Run, watch: Watch) -> Report:
    with watch(run) as on_step:
        run.work(on_step=on_step)
    return report(run)
