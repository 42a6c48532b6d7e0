"""Keep an outage from deciding how a search ends."""

import math
from collections.abc import Sequence

from mapro_core.errors import MaproError
from mapro_core.models.budget import DEFAULT_COST, BudgetError, Caps
from mapro_core.runs.services.funds import outage_loss
from mapro_core.runs.setup import Setup
from mapro_core.search.steps import Step, Stopped

LEAST_FAILED_ROWS = 3  # A provider may fail on one or two rows for reasons of their own.
LARGE_LOSS = 0.1  # of a cap


def pause_after_outage(step: Step, earlier: Sequence[Step], caps: Caps, setup: Setup) -> None:
    """Call it before the step is stored. What it raises leaves the step to be done again."""
    if step.stage in ("check", "test"):
        _pause_if_mostly_unanswered(step)
    is_first_cap = caps.calls == setup.max_calls and caps.cost in (None, setup.max_cost or DEFAULT_COST)
    if isinstance(step, Stopped) and step.stopped == "budget spent" and is_first_cap:
        _pause_if_budget_was_lost(earlier, caps)


def _pause_if_mostly_unanswered(step: Step) -> None:
    latest = {(trial.prompts, trial.rollout.row): trial.rollout for trial in step.trials}.values()
    failed = {rollout.row: rollout.error for rollout in latest if rollout.cause == "provider"}
    rows = len({rollout.row for rollout in latest})
    if len(failed) >= max(LEAST_FAILED_ROWS, rows / 2):
        raise MaproError(
            f"The run is paused, because the provider failed on {len(failed)} of the {rows} rows of its {step.stage}. "
            f"{next(iter(failed.values()))} Resume it when the model answers."
        )


def _pause_if_budget_was_lost(earlier: Sequence[Step], caps: Caps) -> None:
    lost = outage_loss(earlier)
    if caps.cost and lost.dollars > LARGE_LOSS * caps.cost:
        amount, higher = f"${lost.dollars:.2f}", f"--max-cost {math.ceil(100 * (caps.cost + lost.dollars)) / 100:.2f}"
    elif lost.calls > LARGE_LOSS * caps.calls:
        amount, higher = f"{lost.calls:,.0f} calls", f"--max-calls {caps.calls + round(lost.calls)}"
    else:
        return
    raise BudgetError(
        f"Calls that got no usable reply, but may have been billed, took {amount} of the cap, and the search has used "
        f"the rest. Raise the cap to go on ({higher}), or stop and test what it has found."
    )
