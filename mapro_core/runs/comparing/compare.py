"""Methods by seeds at equal budget, as in the paper's Table 1 and Figure 3."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from statistics import fmean, stdev
from typing import Any

from mapro_core.data.rows import Splits
from mapro_core.errors import InputError
from mapro_core.execution.setbacks import setbacks
from mapro_core.runs.results.report import setup_notes
from mapro_core.runs.run import Run
from mapro_core.runs.setup import Setup
from mapro_core.runs.workspace import Workspace
from mapro_core.search.history import History
from mapro_core.search.records import Comparison
from mapro_core.search.statistics import compare
from mapro_core.search.steps import Checked
from mapro_core.wording import counted


@dataclass(frozen=True)
class Standing:
    """One method's test scores over the seeds that reached the test. `calls` counts cached answers too.

    A trajectory is the champion's validation score after each check, by calls.
    """

    method: str
    runs: tuple[str, ...]
    scores: tuple[float, ...]
    before: float | None
    mean: float | None
    deviation: float | None
    reliable_gains: int
    calls: float
    trajectories: tuple[tuple[tuple[int, float], ...], ...]


@dataclass(frozen=True)
class MethodComparison:
    """`calls` is what all the runs sent. `histories` is by run name, for a chart."""

    standings: tuple[Standing, ...]
    calls: int
    simulated: bool
    notes: tuple[str, ...]
    histories: dict[str, History]

    def to_json(self) -> dict[str, Any]:
        methods = [asdict(standing) for standing in self.standings]
        return {"methods": methods, "calls": self.calls, "simulated": self.simulated, "notes": self.notes}


def create_runs(workspace: Workspace, setup: Setup, splits: Splits, methods: Sequence[str], seeds: int) -> list[Run]:
    """Create the runs, each with an equal share of the caps. None is stored unless all can run."""
    methods = list(dict.fromkeys(methods))
    if not methods or seeds < 1:
        raise InputError("A comparison needs at least one method and one seed. Give --methods and --seeds.")
    if not splits.test:
        raise InputError("Methods are compared on test rows, and there are none. Give the split a test share.")
    count = len(methods) * seeds
    caps = workspace.forecast(setup, splits).caps
    share = replace(setup, max_calls=max(1, caps.calls // count), max_cost=caps.cost and caps.cost / count)
    setups = [
        replace(share, options=replace(setup.options, method=method, always_test=True), knowledge=False)
        for method in methods
    ]
    estimates = [workspace.forecast(each, splits) for each in setups]
    if (least := max(estimate.least_calls for estimate in estimates)) > share.max_calls:
        raise InputError(
            f"A cap of {caps.calls:,} calls gives each of {count} runs {share.max_calls:,}, too few for one round and "
            f"the final checks. The least that would do is {least * count} (--max-calls {least * count})."
        )
    for estimate in estimates:
        if estimate.refusal:
            raise InputError(f"The {count} runs share the caps equally. For each: {estimate.refusal}")
    return [
        workspace.create(
            replace(each, options=replace(each.options, seed=seed)),
            splits,
            f"{each.options.method}, seed {seed}: {setup.pipeline.name}",
            "none",
        )
        for seed in range(setup.options.seed, setup.options.seed + seeds)
        for each in setups
    ]


def compare_runs(runs: Sequence[Run]) -> MethodComparison:
    by_method: dict[str, list[Run]] = {}
    for run in runs:
        by_method.setdefault(run.setup.options.method, []).append(run)
    notes = setup_notes(runs[0].setup)
    if untested := [run.id for run in runs if run.history.test is None]:
        notes.append(f"Left out of the means, with no test result: {', '.join(untested)}.")
    notes += [setback.text for setback in setbacks(trial.rollout for run in runs for trial in run.history.trials)]
    rows = _rows_in_common([run.history for run in runs])
    if any(run.history.test and run.history.test.rows > len(rows) for run in runs):
        notes.append(f"Scores are on the {counted(len(rows), 'test row')} that every run could pay for.")
    standings = tuple(_standing(method, its, rows) for method, its in by_method.items())
    calls = sum(spend.calls for run in runs for spend in run.spend.values())
    return MethodComparison(standings, calls, runs[0].simulated, tuple(notes), {run.name: run.history for run in runs})


def _rows_in_common(histories: Sequence[History]) -> list[str]:
    """A run tests as many rows as its money allows, and methods can be ranked only on the same ones."""
    scored = [
        set(history.scores("test", prompts))
        for history in histories
        if history.test
        for prompts in (history.start, history.test.prompts)
    ]
    return sorted(set.intersection(*scored)) if scored else []


def _tested_on(history: History, rows: Sequence[str]) -> Comparison | None:
    if not history.test:
        return None
    before, after = (history.scores("test", prompts) for prompts in (history.start, history.test.prompts))
    return compare(history.test.prompts, [before[row] for row in rows], [after[row] for row in rows])


def _standing(method: str, runs: Sequence[Run], rows: Sequence[str]) -> Standing:
    histories = [run.history for run in runs]
    tests = [test for history in histories if (test := _tested_on(history, rows))]
    scores = tuple(test.after for test in tests)
    return Standing(
        method,
        tuple(run.id for run in runs),
        scores,
        fmean(test.before for test in tests) if tests else None,
        fmean(scores) if scores else None,
        stdev(scores) if len(scores) > 1 else None,
        sum(test.interval[0] > 0 for test in tests),
        fmean(history.steps[-1].calls if history.steps else 0 for history in histories),
        tuple(map(_trajectory, histories)),
    )


def _trajectory(history: History) -> tuple[tuple[int, float], ...]:
    checks = [(step.calls, step.check) for step in history.events(Checked) if step.check.outcome != "open"]
    points = [(0, checks[0][1].before)] if checks else []
    points += [(calls, check.after if check.outcome == "promoted" else check.before) for calls, check in checks]
    return tuple((calls, score) for calls, score in points if score is not None)
