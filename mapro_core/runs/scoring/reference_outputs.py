"""Rows with no targets, in a search among models: what today's pipeline writes serves as each row's target."""

import math
from dataclasses import replace

from mapro_core.data.rows import Row, Splits
from mapro_core.errors import InputError
from mapro_core.execution.metrics.catalog import make_metric
from mapro_core.execution.rollout import Rollout
from mapro_core.models.budget import Caps
from mapro_core.models.cost import summed
from mapro_core.runs.estimate import REFERENCE_SHARE, Estimate, estimate
from mapro_core.runs.scoring.evaluation import Evaluator
from mapro_core.runs.storage import Storage
from mapro_core.search.task import MOST_VALIDATION_ROWS

FIRST_ROWS = 8  # If the metric can use none of their outputs, the rest are not paid for.
MOST_TRAINING_ROWS = 200
ROWS_PER_VALIDATION_ROW = 3  # of those that are not for the test, as in the usual split


def with_todays_outputs(storage: Storage, expected: Estimate, splits: Splits) -> tuple[Estimate, Splits]:
    """Run today's pipeline on as many rows as its share of the caps allows, and take that from the caps."""
    setup, caps = expected.setup, expected.caps
    calls, dollars = math.floor(REFERENCE_SHARE * caps.calls), caps.cost and REFERENCE_SHARE * caps.cost
    task = setup.task(splits)
    test = task.test_rows[: expected.test_rows]
    other_rows = max(0, calls // setup.rollout_calls - len(test))
    validation = task.validation_rows[: min(MOST_VALIDATION_ROWS, other_rows // ROWS_PER_VALIDATION_ROW)]
    train = tuple(task.train_rows.values())[: min(MOST_TRAINING_ROWS, other_rows - len(validation))]
    rows = (*train, *validation, *test)
    evaluator = Evaluator(storage, replace(setup, metric="", max_calls=calls, max_cost=dollars), rows)
    rollouts: list[Rollout] = []
    for batch in (rows[:FIRST_ROWS], rows[FIRST_ROWS:]):
        rollouts += (rollout for (rollout,) in evaluator.roll_out([evaluator.prompts], batch))
        answered = _answered(setup.metric, rows, rollouts)
    if len(rollouts) < len(rows) or not validation:
        raise InputError(
            f"Today's outputs are to serve as targets, and their share of the cap ran out after {len(rollouts):,} "
            "rows. Raise the cap (--max-calls, --max-cost). Those replies are stored, and will not be paid for again."
        )
    spent = summed(rollout.cost for rollout in rollouts)
    rest = Caps(caps.calls - round(spent.calls), caps.cost and caps.cost - spent.dollars)
    setup = replace(setup, max_calls=rest.calls, max_cost=setup.max_cost and rest.cost, reference=spent)
    parts = (tuple(answered[row.id] for row in part if row.id in answered) for part in (train, validation, test))
    splits = Splits(*parts)
    return replace(estimate(setup, splits, storage.memory), caps=rest), splits


def _answered(metric: str, rows: tuple[Row, ...], rollouts: list[Rollout]) -> dict[str, Row]:
    """By id, each row whose output is whole, and is a target that the metric can use."""
    found, reason = {}, "Each was empty, cut off or refused."
    for row, rollout in zip(rows, rollouts, strict=False):
        is_whole = rollout.score is None and rollout.cause == "metric" and rollout.turns[-1].stop == "done"
        if is_whole and rollout.output.strip():
            answered = replace(row, target=rollout.output.strip())
            try:
                make_metric(metric, [answered])
                found[row.id] = answered
            except InputError as error:
                reason = str(error)
    if rollouts and not found:
        raise InputError(
            f"The rows have no targets, and none of today's first {len(rollouts)} outputs can serve as one. {reason} "
            "Give targets, or another metric."
        )
    return found
