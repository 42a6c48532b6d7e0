"""Check a set-up, and forecast what it will take, before anything is spent."""

import math
from dataclasses import dataclass, replace

from mapro_core.data.rows import Splits
from mapro_core.models.budget import Caps
from mapro_core.models.cost import Bill, Cost
from mapro_core.models.gate import Gate
from mapro_core.models.roster import Roster
from mapro_core.runs.services.funds import LOST_SHARE, SMALL_CAP, funds
from mapro_core.runs.services.live import Memory, executor_for, roster_for
from mapro_core.runs.services.model_choices import check_choices, check_test_rows, margin_expectation
from mapro_core.runs.services.setup_checks import check_metric, check_options, check_rows
from mapro_core.runs.setup import Setup
from mapro_core.search.forecast import Forecast, forecast, least_cost, useful_cost
from mapro_core.search.history import History
from mapro_core.search.methods.catalog import METHODS
from mapro_core.search.spending import GUESSED_ADVICE_TOKENS, Budget, Measured, guessed_replies
from mapro_core.search.statistics import detectable_gain
from mapro_core.search.task import Task
from mapro_core.wording import counted, dollars_text

REPLY_SECONDS = 3.0  # a guess, until a call has been timed
PRACTICE_SECONDS = 0.002
REFERENCE_SHARE = 1 / 3  # of the caps, at most, for the outputs that serve as targets
REFERENCE_METRICS = ("exact", "label", "number", "set", "json", "f1", "math")
REFERENCE = "The rows have no targets, so today's outputs will serve. Getting them takes up to a third of the caps."


@dataclass(frozen=True)
class Estimate:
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


def estimate(
    setup: Setup, splits: Splits, memory: Memory, reply_seconds: float | None = None, measured: Measured | None = None
) -> Estimate:
    """`measured` is from `tryouts.try_rows`."""
    check_options(setup.options)
    check_metric(setup)
    check_rows(setup, splits.all)
    roster = roster_for(setup.models, setup.pipeline, splits.all)
    caps = roster.caps(setup.max_calls, setup.max_cost)
    lacks_targets = needs_reference(setup, splits)
    setup = _with_calls_per_row(setup, splits, roster, memory)
    share = 1 - REFERENCE_SHARE if lacks_targets else 1.0
    guessed = guessed_budget(setup, splits, roster, caps, share)
    budget = replace(guessed, beforehand=measured)
    # Only a cap that is too small for replies of one token is refused on a guess. Any other is left to a few rollouts.
    at_best = replace(guessed, reply_tokens=1)
    if not (setup.inherited or setup.reference):
        check_test_rows(setup.options.margin, budget if measured else at_best, share)
    method = METHODS[setup.options.method]
    plan, least = forecast(method, budget), least_cost(method, at_best)
    least_calls = math.ceil(least.calls if least.calls < SMALL_CAP else least.calls / (1 - LOST_SHARE))
    has_a_price = len(roster.unpriced) < len(roster.providers)
    return Estimate(
        calls=round(plan.cost.calls),
        cost=plan.cost.dollars if has_a_price else None,
        seconds=plan.cost.calls * _seconds_per_call(setup, reply_seconds, measured),
        rounds=plan.rounds,
        cards=plan.cards,
        least_calls=least_calls,
        test_rows=budget.test_rows,
        detectable_gain=detectable_gain(budget.test_rows),
        refusal=_refusal(caps, least_calls, least.dollars),
        caps=caps,
        setup=setup,
        basis=_basis(measured, budget.task) + (f" {REFERENCE}" if lacks_targets else ""),
        spread=_spread(plan),
        warning=_warning(caps, useful_cost(method, budget).dollars) if measured else None,
    )


def expected_test_rows(setup: Setup, splits: Splits, caps: Caps) -> int:
    roster = roster_for(setup.models, setup.pipeline, splits.all)
    return guessed_budget(setup, splits, roster, caps).test_rows


def needs_reference(setup: Setup, splits: Splits) -> bool:
    """Whether today's outputs are to serve as the targets."""
    wants_targets = bool(setup.models.choices) and setup.metric.strip().lower() in REFERENCE_METRICS
    return wants_targets and all(row.target is None for row in splits.all)


def guessed_budget(setup: Setup, splits: Splits, roster: Roster, caps: Caps, share: float = 1.0) -> Budget:
    """That of a run that has not begun, and has this share of the caps."""
    caps = Caps(math.ceil(share * caps.calls), caps.cost and share * caps.cost)
    task = setup.task(splits)
    return Budget(task, History(task.pipeline), roster, funds(caps), Bill())


def _with_calls_per_row(setup: Setup, splits: Splits, roster: Roster, memory: Memory) -> Setup:
    """Making the executor checks the metric, the tools and the user's own function too."""
    scorable = replace(setup, metric="") if needs_reference(setup, splits) else setup
    executor = executor_for(scorable, splits.all, Gate(roster, concurrency=setup.concurrency), memory)
    check_choices(setup, roster, getattr(executor, "uses_client", True))
    return replace(setup, rollout_calls=executor.rollout_calls, probe_calls=executor.probe_calls)


def _seconds_per_call(setup: Setup, reply_seconds: float | None, measured: Measured | None) -> float:
    if setup.simulated:
        return PRACTICE_SECONDS
    if measured and measured.seconds:
        reply_seconds = measured.seconds
    return (reply_seconds or REPLY_SECONDS) / setup.concurrency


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

    rounds = counted(plan.rounds, "round")
    if plan.is_capped:
        return "The cap is expected to end the search. With little to fix, it stops sooner."
    if plan.short == plan.long:
        return f"This is for {rounds}."
    return (
        f"{rounds} is a guess, since the search stops once nothing is left to fix: "
        f"one takes about {amount(plan.short)}, and a long search {amount(plan.long)}."
    )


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
