"""Compare a run's starting prompts and its champion on rows that it has never used."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from mapro_core.data.rows import Row
from mapro_core.errors import InputError, MaproError
from mapro_core.execution.scoring import raised_note
from mapro_core.models.budget import DEFAULT_CALLS
from mapro_core.models.ledger import Spend
from mapro_core.runs.evaluation import Bench, OnRows
from mapro_core.runs.outlook import all_rows
from mapro_core.runs.report import comparison_json, opened_note, setup_notes
from mapro_core.runs.run import Run
from mapro_core.search.records import Comparison
from mapro_core.search.statistics import compare, verdict


@dataclass(frozen=True)
class Fresh:
    """`skipped` counts the rows that were repeats, or that the run had used."""

    comparison: Comparison
    verdict: str
    skipped: int
    spend: Spend
    simulated: bool
    notes: tuple[str, ...]

    def to_json(self) -> dict[str, Any]:
        shown = {name: getattr(self, name) for name in ("verdict", "skipped", "simulated", "notes")}
        return {**comparison_json(self.comparison), **shown, "calls": self.spend.calls}


def compare_on(
    run: Run,
    rows: Sequence[Row] | None = None,
    max_calls: int = DEFAULT_CALLS,
    max_cost: float | None = None,
    on_rows: OnRows | None = None,
) -> Fresh:
    """With no `rows`, take the test rows that the run's budget left unused."""
    champion, history, splits = run.prompts, run.history, run.splits
    if champion == run.pipeline.prompts:
        raise InputError(f"The champion of run {run.id} is its starting prompts, so there is nothing to compare.")
    used = {row.id for row in (*splits.train, *splits.validation)} | run.spent_test_rows
    offered = splits.test if rows is None else rows
    fresh = sorted({row.id: row for row in offered if row.id not in used}.values(), key=lambda row: row.id)
    if not fresh:
        raise InputError(f"Run {run.id} has already used all of these rows. Give a file of new ones.")
    if (theirs := set(fresh[0].inputs)) != (ours := set(splits.train[0].inputs)) and len(theirs | ours) > 2:
        raise InputError(
            f"The fresh rows have the inputs {', '.join(sorted(theirs))}, but the run had {', '.join(sorted(ours))}. "
            "Name the same columns with --input."
        )
    bench = Bench(
        run.workspace, replace(run.setup, max_calls=max_calls, max_cost=max_cost), (*fresh, *all_rows(splits))
    )
    pairs = bench.roll_out([run.pipeline.prompts, champion], fresh, on_rows)
    comparison = compare(history.champion, [before.score for before, _ in pairs], [after.score for _, after in pairs])
    if comparison is None:
        raise MaproError(f"No row could be scored: {pairs[0][0].error if pairs else 'the cap is too small for one'}.")
    scored = [before.row for before, _ in pairs]
    notes = setup_notes(run.setup) + opened_note(run.workspace.store.opened_before(run.id, scored), len(scored))
    run.workspace.store.open_rows(run.id, scored)
    notes += raised_note(rollout for pair in pairs for rollout in pair)
    if len(pairs) < len(fresh):
        notes.append(f"The budget was spent after {len(pairs)} of {len(fresh)} rows.")
    skipped = 0 if rows is None else len(rows) - len(fresh)
    if skipped:
        notes.append(f"{skipped} rows were left out, as repeats or because the run had used them.")
    return Fresh(comparison, verdict(comparison), skipped, bench.spend, run.simulated, tuple(notes))
