"""The commands as Python functions. Their options are the fields of `Arguments`."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import MISSING, fields, replace
from pathlib import Path
from typing import Any

from mapro_core.errors import InputError
from mapro_core.execution.functions import Function
from mapro_core.files import write_files
from mapro_core.models.budget import DEFAULT_CALLS
from mapro_core.runs.comparing.check import Check, check_on, sides
from mapro_core.runs.comparing.compare import MethodComparison, compare_runs, create_runs
from mapro_core.runs.comparing.confirm import Confirmation, confirm_on
from mapro_core.runs.estimate import estimate
from mapro_core.runs.news import announce_tools, news
from mapro_core.runs.results.exports import exported, placed_in
from mapro_core.runs.results.report import Report, report
from mapro_core.runs.run import Run
from mapro_core.runs.scoring.evaluation import Evaluation, OnRows, evaluate_on
from mapro_core.runs.services.live import loading_own_code
from mapro_core.runs.setting_up.arguments import Arguments, Data, PathText, PipelineLike, Tools, rows_from
from mapro_core.runs.setting_up.mending import mend
from mapro_core.runs.setting_up.model_options import ModelOptions
from mapro_core.runs.setup import Model
from mapro_core.runs.workspace import Workspace
from mapro_core.search.steering.decisions import Review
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
    fail_under: float | None = None,
    home: Home = None,
    on_rows: OnRows | None = None,
    **options: Any,
) -> Evaluation:
    """Score the pipeline's prompts on the data, or on a fair sample of so many `rows`."""
    if fail_under is not None and not 0 <= fail_under <= 1:
        raise InputError(f"The score to reach is {fail_under:g}. Give a share from 0 to 1, such as 0.8 for 80%.")
    given = _arguments(pipeline, data, metric, model, options)
    setup, found = given.setup(), given.rows()
    result = evaluate_on(_workspace(home, given.executor, metric, given.tools), setup, found, rows, on_rows)
    return replace(result, fail_under=fail_under)


def check(
    pipeline: PipelineLike,
    data: Data,
    metric: str | Function,
    model: str | Model,
    *,
    against: PipelineLike | None = None,
    against_model: str | Model | None = None,
    margin: float | None = None,
    repeats: int | None = None,
    home: Home = None,
    on_rows: OnRows | None = None,
    **options: Any,
) -> Check:
    """Compare the pipeline and model with those in use: the pipeline `against`, the `against_model`, or both."""
    if against is None and against_model is None:
        raise InputError("There is nothing to compare with. Give --against OLD, --against-model SPEC, or both.")
    given = _arguments(pipeline, data, metric, model, options)
    old, new = sides(given, against, against_model)
    workspace = _workspace(home, given.executor, metric, given.tools)
    return check_on(workspace, old, new, repeats, margin, on_rows)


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
    workspace = _workspace(home, given.executor, metric, given.tools)
    return _work(workspace.create(setup, splits, name, _mode(review)), watch)


def resume(
    run: str,
    *,
    max_calls: int | None = None,
    max_cost: float | None = None,
    review: bool | Review | None = None,
    finish: bool = False,
    executor: Function | None = None,
    metric: Function | None = None,
    tools: Mapping[str, Function] | None = None,
    home: Home = None,
    watch: Watch = _unwatched,
    **options: Any,
) -> Report:
    """Go on with a run. The `options` are the fields of `ModelOptions`, and replace those that the run was given.

    `executor`, `metric` and `tools` are needed only for functions that no file holds, such as lambdas.
    """
    found = _workspace(home, executor, metric, tools).open(run)
    _check_options(options, ModelOptions)
    if any(options.values()):
        mend(found, ModelOptions(**options).changed(found.setup.models, found.setup.pipeline))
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
) -> MethodComparison:
    """Run each method with so many seeds. The caps cover them all, and each run gets an equal share."""
    given = _arguments(pipeline, data, metric, model, options)
    listed = methods.split(",") if isinstance(methods, str) else methods
    names = [name.strip().lower() for name in listed if name.strip()]
    setup, splits = given.setup(), given.splits()
    runs = create_runs(_workspace(home, given.executor, metric, given.tools), setup, splits, names, seeds)
    for run in runs:
        _work(run, watch)
    return compare_runs(runs)


def confirm(
    run: str,
    data: Data | None = None,
    *,
    input: str | Sequence[str] | None = None,
    target: str | None = None,
    encoding: str | None = None,
    max_calls: int = DEFAULT_CALLS,
    max_cost: float | None = None,
    executor: Function | None = None,
    metric: Function | None = None,
    tools: Mapping[str, Function] | None = None,
    home: Home = None,
    on_rows: OnRows | None = None,
) -> Confirmation:
    """Compare a run's starting prompts and champion on fresh rows: `data`, or else its unused test rows."""
    found = _workspace(home, executor, metric, tools).open(run)
    rows = None if data is None else rows_from(data, found.pipeline, input, target, encoding)
    return confirm_on(found, rows, max_calls, max_cost, on_rows)


def export(run: str, out: PathText, format: str = "pipeline", *, force: bool = False, home: Home = None) -> list[Path]:
    """Write a run's champion into the folder `out`, each prompt file in its own place. Return the paths."""
    found = Workspace(home).open(run)
    files = placed_in(Path(out), exported(found, format))
    write_files(files, force=force)
    for note in report(found).export_notes:
        news.warning(note)
    return list(files)


def _arguments(
    pipeline: PipelineLike, data: Data, metric: str | Function, model: str | Model, options: dict[str, Any]
) -> Arguments:
    _check_options(options, Arguments)
    return Arguments(pipeline=pipeline, data=data, metric=metric, model=model, **options)


def _check_options(options: dict[str, Any], record: type[ModelOptions]) -> None:
    known = [field.name for field in fields(record) if field.default is not MISSING]
    if unknown := sorted(set(options) - set(known)):
        raise InputError(f"There is no option {unknown[0]!r}. Choose from {', '.join(known)}.")


def _workspace(home: Home, executor: str | Function | None, metric: str | Function | None, tools: Tools) -> Workspace:
    if loading_own_code.get():
        raise InputError(
            "The file that holds your function starts MAPRO as it is loaded. "
            'Put that call under `if __name__ == "__main__":`.'
        )
    workspace = Workspace(home)
    workspace.memory.executor = executor if callable(executor) else None
    workspace.memory.metric = metric if callable(metric) else None
    workspace.memory.tools = tools if isinstance(tools, Mapping) else {}
    return workspace


def _mode(review: bool | Review) -> Review:
    if isinstance(review, str):
        return review
    return "all" if review else "none"


def _work(run: Run, watch: Watch) -> Report:
    with watch(run) as on_step:
        if run.setup.pipeline.tools and not run.history.steps:
            expected = estimate(run.setup, run.splits, run.workspace.memory)
            announce_tools(run.setup, expected.calls / run.setup.rollout_calls)
        run.work(on_step=on_step)
    return report(run)
