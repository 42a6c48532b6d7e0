"""Check a set-up, and forecast what it will take, before anything is spent."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from mapro_core.data.rows import Row, Splits
from mapro_core.errors import InputError
from mapro_core.models.budget import Caps
from mapro_core.models.cost import Bill, Cost
from mapro_core.models.gate import Gate
from mapro_core.pipeline.checks import check_inputs, suggestion
from mapro_core.pipeline.graph import MAX_CANDIDATES
from mapro_core.runs.services.funds import LOST_SHARE, SMALL_CAP, funds
from mapro_core.runs.services.live import Memory, executor_for, roster_for
from mapro_core.runs.services.model_choices import check_choices, check_test_rows, margin_expectation
from mapro_core.runs.setup import Setup
from mapro_core.search.forecast import Forecast, forecast, least_cost, useful_cost
from mapro_core.search.history import History
from mapro_core.search.methods.catalog import METHODS
from mapro_core.search.spending import GUESSED_ADVICE_TOKENS, Budget, Measured, guessed_replies
from mapro_core.search.statistics import detectable_gain
from mapro_core.search.task import Options, Task

REPLY_SECONDS = 3.0
PRACTICE_SECONDS = 0.002
REFERENCE_SHARE = 1 / 3  # of the caps, at most, for the outputs that serve as targets
REFERENCE_METRICS = ("exact", "label", "number", "set", "json", "f1", "math")
REFERENCE = "The rows have no targets, so today's outputs will serve. Getting them takes up to a third of the caps."


@dataclass(frozen=True)
class Outlook:
    """What a usual run takes. `basis` says what of that is measured and what guessed, and `spread` how far it may go.

    `cost` is None where no price is known. `refusal` says why the caps are too small, and `warning` why the run would
    soon pause for a higher one. `setup` has its workspace's fields filled in.
    """

    calls: int
    cost: float | None
    seconds: float
    rounds: int
    cards: int
    least_calls: int
    test_rows: int
    detectable_gain: float | None
    refusal: str | None
    caps: Caps
    setup: Setup
    basis: str
    spread: str
    warning: str | None

    @property
    def expectation(self) -> str:
        if self.setup.options.margin is not None:
            return margin_expectation(self.test_rows, self.setup.options.margin)
        return expectation(self.test_rows)


def expectation(test_rows: int) -> str:
    """What the test could show, to be said before anything is spent."""
    if (gain := detectable_gain(test_rows)) is None:
        return f"With {test_rows} test rows, no gain can be shown."
    return f"{test_rows} test rows can show a gain of about {100 * gain:.0f} points or more."


def outlook(
    setup: Setup, splits: Splits, memory: Memory, reply_seconds: float | None = None, measured: Measured | None = None
) -> Outlook:
    """`measured` is from `tryouts.try_rows`."""
    _check_options(setup.options)
    if not setup.metric.strip():
        raise InputError("No metric is given. Choose one, such as exact or label.")
    rows = all_rows(splits)
    check_rows(setup, rows)
    roster = roster_for(setup.models, setup.pipeline, rows)
    caps = roster.caps(setup.max_calls, setup.max_cost)
    is_unscorable = needs_reference(setup, splits)
    executor = executor_for(
        replace(setup, metric="") if is_unscorable else setup,
        rows,
        Gate(roster, caps, concurrency=setup.concurrency),
        memory,
    )
    check_choices(setup, roster, getattr(executor, "uses_client", True))
    share = 1 - REFERENCE_SHARE if is_unscorable else 1.0
    sized = replace(setup, rollout_calls=executor.rollout_calls, probe_calls=executor.probe_calls)
    method, guessed = METHODS[setup.options.method], guessed_budget(sized, splits, caps, share)
    budget = replace(guessed, beforehand=measured)
    if not (setup.inherited or setup.reference):
        check_test_rows(setup.options.margin, budget if measured else replace(guessed, reply_tokens=1), share)
    plan, is_priced = forecast(method, budget), len(roster.unpriced) < len(roster.providers)
    # Only a cap that is too small for replies of one token is refused on a guess. Any other is left to a few rollouts.
    least = least_cost(method, replace(guessed, reply_tokens=1))
    least_calls = math.ceil(least.calls if least.calls < SMALL_CAP else least.calls / (1 - LOST_SHARE))
    seconds = (measured and measured.seconds) or reply_seconds or REPLY_SECONDS
    pace = PRACTICE_SECONDS if setup.simulated else seconds / setup.concurrency
    return Outlook(
        round(plan.cost.calls),
        plan.cost.dollars if is_priced else None,
        plan.cost.calls * pace,
        plan.rounds,
        plan.cards,
        least_calls,
        budget.test_rows,
        detectable_gain(budget.test_rows),
        _refusal(caps, least_calls, least.dollars),
        caps,
        sized,
        _basis(measured, budget.task) + (f" {REFERENCE}" if is_unscorable else ""),
        _spread(plan),
        _warning(caps, useful_cost(method, budget).dollars) if measured else None,
    )


def expected_test_rows(setup: Setup, splits: Splits, caps: Caps) -> int:
    return guessed_budget(setup, splits, caps).test_rows


def needs_reference(setup: Setup, splits: Splits) -> bool:
    """Whether today's outputs are to serve as the targets."""
    wants_targets = bool(setup.models.choices) and setup.metric.strip().lower() in REFERENCE_METRICS
    return wants_targets and all(row.target is None for row in all_rows(splits))


def guessed_budget(setup: Setup, splits: Splits, caps: Caps, share: float = 1.0) -> Budget:
    caps = Caps(math.ceil(share * caps.calls), caps.cost and share * caps.cost)
    roster = roster_for(setup.models, setup.pipeline, all_rows(splits))
    task = setup.task(splits)
    return Budget(task, History(task.pipeline), roster, funds(caps), Bill())


def all_rows(splits: Splits) -> tuple[Row, ...]:
    return (*splits.train, *splits.validation, *splits.test)


def check_rows(setup: Setup, rows: Sequence[Row]) -> None:
    if not rows:
        raise InputError("There are no rows. Give at least one.")
    if setup.executor is None:  # The user's own function fills its placeholders as it likes.
        for columns in {tuple(row.inputs) for row in rows}:
            check_inputs(setup.pipeline, columns)
    elif not any(setup.pipeline.prompts.values()):
        raise InputError("No agent has a prompt, so your function would get none. Write them in the pipeline file.")


def _check_options(options: Options) -> None:
    if options.method not in METHODS:
        raise InputError(f"There is no method {options.method!r}. {suggestion(options.method, METHODS)}")
    counts = {"rounds": options.rounds, "patience": options.patience, "validation rows": options.validation_rows}
    for name, count in counts.items():
        if count is not None and count < 1:
            raise InputError(f"The number given for {name} is {count}. Give 1 or more.")
    if not 2 <= options.pool_size <= MAX_CANDIDATES:
        raise InputError(f"The pool size is {options.pool_size}. Give a number from 2 to {MAX_CANDIDATES}.")


def _basis(measured: Measured | None, task: Task) -> str:
    if measured is None:
        guesses = guessed_replies(task.pipeline).values()
        least, most = min(guesses), max(guesses)
        tokens = most if least == most else f"{least} to {most}"
        return f"Nothing is measured yet: each agent's reply is guessed at {tokens} tokens."
    basis = f"The agents' replies were measured on {measured.rollouts} of your rows"
    if not task.mutable:
        return f"{basis}."
    if measured.written:
        return f"{basis}, and so were those of the {' and the '.join(measured.written)}."
    return f"{basis}. The advisers' are guessed at {GUESSED_ADVICE_TOKENS} tokens, and one that thinks takes more."


def _spread(plan: Forecast) -> str:
    def amount(cost: Cost) -> str:
        return dollars_text(cost.dollars) if cost.dollars else f"{cost.calls:,.0f} calls"

    rounds = f"{plan.rounds} round{'' if plan.rounds == 1 else 's'}"
    if plan.is_capped:
        return "The cap is expected to end the search. With little to fix, it stops sooner."
    if plan.short == plan.long:
        return f"This is for {rounds}."
    return (
        f"{rounds} is a guess, since the search stops once nothing is left to fix: "
        f"one takes about {amount(plan.short)}, and a long search {amount(plan.long)}."
    )


def dollars_text(dollars: float) -> str:
    return f"${dollars:,.2f}" if dollars >= 0.1 or not dollars else f"${dollars:.3f}"


def _warning(caps: Caps, useful: float) -> str | None:
    if caps.cost is None or useful <= caps.cost:
        return None
    return (
        f"A cap of ${caps.cost:g} cannot buy a useful search with replies this long, so the run would pause at once. "
        f"Raise it (--max-cost {math.ceil(100 * useful) / 100:.2f}), or choose a cheaper model."
    )


def _refusal(caps: Caps, calls: int, dollars: float) -> str | None:
    if caps.calls < calls:
        return (
            f"A cap of {caps.calls:,} calls is too small for one round and the final checks. "
            f"The least that would do is {calls} (--max-calls {calls})."
        )
    if caps.cost is not None and caps.cost < dollars:
        enough = math.ceil(100 * dollars) / 100
        return (
            f"A cap of ${caps.cost:g} is too small for one round and the final checks, however short the replies. "
            f"The least that could do is ${enough:.2f} (--max-cost {enough:.2f})."
        )
    return None
