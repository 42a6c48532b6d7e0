"""Check a set-up, and forecast what it will take, before anything is spent."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from mapro_core.data.rows import Row, Splits
from mapro_core.errors import InputError
from mapro_core.models.budget import Caps
from mapro_core.models.calls import Reply, Request, Role
from mapro_core.models.gate import Gate
from mapro_core.models.roster import Roster
from mapro_core.pipeline.checks import check_inputs, suggestion
from mapro_core.pipeline.graph import MAX_CANDIDATES
from mapro_core.runs.budget import COST_MARGIN, affordable
from mapro_core.runs.services import Memory, executor_for, roster_for
from mapro_core.runs.setup import Setup
from mapro_core.search.methods.catalog import METHODS
from mapro_core.search.plan import forecast
from mapro_core.search.statistics import detectable_gain
from mapro_core.search.task import Options

REPLY_TOKENS = 200
ADVISER_TOKENS = 1200
ADVISER_SHARE: dict[Role, float] = {"judge": 0.1, "mutator": 0.05, "blamer": 0.03, "critic": 0.02}
REPLY_SECONDS = 3.0
PRACTICE_SECONDS = 0.002


@dataclass(frozen=True)
class Outlook:
    """The most that a run is expected to take; one that stalls takes less.

    `cost` is None where no price is known. `cost` and `seconds` rest on a guess at the length of replies.
    `refusal` says why the caps are too small. `setup` has its workspace's fields filled in.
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

    @property
    def expectation(self) -> str:
        return expectation(self.test_rows)


def expectation(test_rows: int) -> str:
    """What the test could show, to be said before anything is spent."""
    if (gain := detectable_gain(test_rows)) is None:
        return f"With {test_rows} test rows, no gain can be shown."
    return f"{test_rows} test rows can show a gain of about {100 * gain:.0f} points or more."


def outlook(setup: Setup, splits: Splits, memory: Memory, reply_seconds: float | None = None) -> Outlook:
    _check_options(setup.options)
    if not setup.metric.strip():
        raise InputError("No metric is given. Choose one, such as exact or label.")
    rows = all_rows(splits)
    check_rows(setup, rows)
    roster = roster_for(setup.models, setup.pipeline, rows)
    caps = roster.caps(setup.max_calls, setup.max_cost)
    executor = executor_for(setup, rows, Gate(roster, caps, concurrency=setup.concurrency), memory)
    per_call = _cost_per_call(setup, roster, splits.train)
    budget = min(caps.calls, affordable(caps.cost, per_call)) if caps.cost and per_call else caps.calls
    sized = replace(setup, budget=budget, rollout_calls=executor.rollout_calls, probe_calls=executor.probe_calls)
    plan = forecast(sized.task(splits))
    calls = budget
    if plan.rounds == setup.options.rounds:
        calls = min(
            budget, plan.least_calls + (plan.rounds + 1) * plan.round_calls + 2 * plan.test_rows * sized.rollout_calls
        )
    pace = PRACTICE_SECONDS if setup.simulated else (reply_seconds or REPLY_SECONDS) / setup.concurrency
    return Outlook(
        calls,
        None if per_call is None else calls * per_call,
        calls * pace,
        plan.rounds,
        plan.cards,
        plan.least_calls,
        plan.test_rows,
        plan.detectable_gain,
        _refusal(caps, budget, plan.least_calls, per_call or 0.0),
        caps,
        sized,
    )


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


def _refusal(caps: Caps, budget: int, least: int, per_call: float) -> str | None:
    if caps.calls < least:
        return (
            f"A cap of {caps.calls:,} calls is too small for one round and the final checks. "
            f"The least that would do is {least} (--max-calls {least})."
        )
    if budget < least:
        dollars = least * per_call * COST_MARGIN + 0.01
        return (
            f"A cap of ${caps.cost:g} buys about {budget:,} calls, too few for one round and the final checks. "
            f"The least that would do is about ${dollars:.2f} (--max-cost {dollars:.2f})."
        )
    return None


def _cost_per_call(setup: Setup, roster: Roster, rows: Sequence[Row]) -> float | None:
    """The dollars of an average call, at four characters a token."""
    pipeline = setup.pipeline
    row_tokens = int(fmean(len("".join(row.inputs.values())) for row in rows[:100]) / 4)
    speaking = [agent for agent in pipeline.agents if agent.prompt]
    reply = {agent.name: min(agent.max_tokens or REPLY_TOKENS, REPLY_TOKENS) for agent in pipeline.agents}
    agent_share = (1 - sum(ADVISER_SHARE.values())) / len(speaking)
    calls = [(share, role, "", ADVISER_TOKENS + row_tokens, REPLY_TOKENS) for role, share in ADVISER_SHARE.items()]
    for agent in speaking:
        read = len(agent.prompt) // 4 + row_tokens + sum(reply[parent] for parent in pipeline.parents(agent.name))
        calls.append((agent_share, "agent", agent.name, read, reply[agent.name]))
    costs = [
        share * price.cost(Reply("", input_tokens=read, output_tokens=written))
        for share, role, name, read, written in calls
        if (price := roster.price(roster.provider(Request(role, "", "", agent=name))))
    ]
    return sum(costs) if costs else None
