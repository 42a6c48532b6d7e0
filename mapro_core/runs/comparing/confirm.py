"""Compare a run's starting prompts and its champion on rows that it has never used."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from mapro_core.data.identity import unseen
from mapro_core.data.rows import Row
from mapro_core.errors import InputError, MaproError
from mapro_core.execution.metrics.verdict import SCORING
from mapro_core.execution.scoring import raised_note
from mapro_core.models.budget import DEFAULT_CALLS
from mapro_core.models.ledger import Spend
from mapro_core.runs.news import announce_tools
from mapro_core.runs.results.agreement import run_grader_notes
from mapro_core.runs.results.details import PairedResult, RowChange, paired_details
from mapro_core.runs.results.report import comparison_json, setup_notes, verdict_for
from mapro_core.runs.run import Run
from mapro_core.runs.scoring.evaluation import Evaluator, OnRows, why_none_was_scored
from mapro_core.search.records import Comparison
from mapro_core.search.statistics import compare


@dataclass(frozen=True)
class Confirmation(PairedResult):
    """`prompts` is the champion that was measured. `skipped` counts rows that were repeats, or that the run had used.

    `opened` counts the rows that an earlier test or confirmation had scored.
    """

    comparison: Comparison
    prompts: dict[str, str]
    verdict: str
    skipped: int
    opened: int
    spend: Spend
    simulated: bool
    notes: tuple[str, ...]
    models: dict[str, str]

    def to_json(self) -> dict[str, Any]:
        shown = {name: getattr(self, name) for name in ("verdict", "skipped", "opened", "simulated", "notes")}
        return {**comparison_json(self.comparison), **shown, "calls": self.spend.calls, **self.details_json()}


def confirm_on(
    run: Run,
    rows: Sequence[Row] | None = None,
    max_calls: int = DEFAULT_CALLS,
    max_cost: float | None = None,
    on_rows: OnRows | None = None,
) -> Confirmation:
    """With no `rows`, take the test rows that the run's budget left unused."""
    history, champion = run.history, run.champion
    start = history.prompts(history.start)
    if champion.prompts == start and not champion.models:
        raise InputError(f"The champion of run {run.id} is its starting prompts, so there is nothing to compare.")
    fresh = _fresh_rows(run, run.splits.test if rows is None else rows)
    setup = replace(run.setup, max_calls=max_calls, max_cost=max_cost)
    evaluator = Evaluator(run.workspace, setup, (*fresh, *run.splits.all))
    announce_tools(setup, 2 * len(fresh))
    pairs = evaluator.roll_out([start, champion.prompts], fresh, on_rows, [{}, champion.models])
    scored, rollouts = fresh[: len(pairs)], [rollout for pair in pairs for rollout in pair]
    tested = [RowChange(row, *pair) for row, pair in zip(scored, pairs, strict=True)]
    details = paired_details(setup.pipeline, setup.metric, tested, rollouts)
    comparison = compare(history.champion, [before.score for before, _ in pairs], [after.score for _, after in pairs])
    if comparison is None:
        raise MaproError(f"No row could be scored. {why_none_was_scored(details['setbacks'])}")
    opener = f"confirmation {secrets.token_hex(4)}"  # Not the run's id, so that its own second look counts too.
    opened = run.workspace.opened_rows.count_before(opener, scored)
    run.workspace.opened_rows.add(opener, scored)
    skipped = 0 if rows is None else len(rows) - len(fresh)
    notes = setup_notes(setup) + run_grader_notes(run) + raised_note(rollouts)
    notes += _notes_on_rows(len(fresh), len(scored), opened, skipped)
    if setup.scoring != SCORING:
        notes.append("These rows were scored by today's rule. The run began under an earlier one.")
    return Confirmation(
        comparison=comparison,
        prompts=champion.prompts,
        verdict=verdict_for(setup, comparison),
        skipped=skipped,
        opened=opened,
        spend=evaluator.spend,
        simulated=run.simulated,
        notes=tuple(notes),
        models=champion.models,
        **details,
    )


def _notes_on_rows(fresh: int, scored: int, opened: int, skipped: int) -> list[str]:
    notes = []
    if opened:
        notes.append(
            f"An earlier test or confirmation already opened {opened} of these {scored} rows, so they are not "
            "fresh and this is no second piece of evidence. Confirm on new rows."
        )
    if scored < fresh:
        notes.append(f"The budget was spent after {scored} of {fresh} rows.")
    if skipped:
        notes.append(f"{skipped} rows were left out, as repeats or because the run had used them.")
    return notes


def _fresh_rows(run: Run, offered: Sequence[Row]) -> list[Row]:
    """In the order of their hashes, so that a spent cap leaves a fair sample."""
    splits, spent = run.splits, run.spent_test_rows
    used = (*splits.train, *splits.validation, *(row for row in splits.test if row.id in spent))
    fresh = sorted(unseen(offered, used), key=lambda row: row.id)
    if not fresh:
        raise InputError(f"Run {run.id} has already used all of these rows. Give a file of new ones.")
    theirs, ours = set(fresh[0].inputs), set(splits.train[0].inputs)
    if theirs != ours and not len(theirs) == len(ours) == 1:  # A single input may go by any name.
        raise InputError(
            f"The fresh rows have the inputs {', '.join(sorted(theirs))}, but the run had {', '.join(sorted(ours))}. "
            "Name the same columns with --input."
        )
    if run.setup.reference and any(row.target is None for row in fresh):
        raise InputError("These rows have no targets. Give some that do, or start a new run on them.")
    return fresh
