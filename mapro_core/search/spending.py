"""What a job will cost, and what may still be spent.

Plans go by what replies are worth, cached or not, so that a warm cache does not change the course of a run.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from statistics import fmean

from mapro_core.execution.rollout import Rollout
from mapro_core.models.calls import Request, Role
from mapro_core.models.cost import CHARACTERS_PER_TOKEN, Bill, Cost, summed, tokens_in
from mapro_core.models.roster import Roster
from mapro_core.pipeline.graph import Pipeline
from mapro_core.pipeline.tools import is_tool_node
from mapro_core.search.history import History
from mapro_core.search.steps import Blamed, Mutated, Scored
from mapro_core.search.task import Task

TEST_SHARE = 0.3  # Only the test can claim a gain, and on fewer rows it seldom does.
CHECK_SHARE = 0.08
ONLY_CHECK_SHARE = 0.3  # Fixed pools have no check before the last, and on too few rows it keeps the start.
MOST_CHECK_ROWS_SET_ASIDE = 24
GROWTH_MARGIN = 1.15  # Prompts grow, so the last rollouts of a run cost more than those measured so far.
RECENT_ROLLOUTS = 24
GUESSED_REPLY_TOKENS = 200
GUESSED_ADVICE_TOKENS = 300
ADVICE_GROWTH = 2.0  # An adviser has more to say about a survey's failures than about one or two.
GUESSED_ROWS_SHOWN: Mapping[str, int] = {Blamed.stage: 10, Mutated.stage: 6, Scored.stage: 3}
INSTRUCTION_TOKENS = 400
ROWS_FOR_A_GUESS = 100
UNLIMITED = 10**9  # times that a cost fits where there is no cap
ROUNDING = 1e-9
ROLES: Mapping[str, Role] = {Blamed.stage: "blamer", Mutated.stage: "mutator", Scored.stage: "judge"}


@dataclass(frozen=True)
class Funds:
    """The caps, and what the steps so far have left of them. What has no cap is infinite."""

    whole: Cost
    left: Cost


@dataclass(frozen=True)
class FinalChecks:
    """The rows of the last check and of the test. Each is run with two prompt sets."""

    check_rows: int
    test_rows: int

    @property
    def rows(self) -> int:
        return self.check_rows + self.test_rows

    def within(self, task: Task) -> "FinalChecks":
        return FinalChecks(min(self.check_rows, len(task.validation_rows)), min(self.test_rows, len(task.test_rows)))


LEAST_CHECKS = FinalChecks(check_rows=2, test_rows=4)  # With fewer test rows, no result at all is reliable.
USEFUL_CHECKS = FinalChecks(check_rows=5, test_rows=10)  # With fewer, a search may find a gain but can hardly show it.


@dataclass(frozen=True)
class Measured:
    """What some rollouts showed: their mean cost, with the calls of the longest.

    `most` is the largest sum that the gate set aside for one call, and `seconds` the time of one, if it was taken.
    `written` is the tokens of a reply from each adviser that was asked about them.
    """

    rollouts: int
    cost: Cost
    most: float
    seconds: float | None = None
    written: Mapping[Role, int] = field(default_factory=dict)


def measure(rollouts: Iterable[Rollout]) -> Measured | None:
    """Of the first few that were scored."""
    scored = list(islice((each for each in rollouts if each.score is not None and each.cost.calls), RECENT_ROLLOUTS))
    if not scored:
        return None
    mean = summed(rollout.cost for rollout in scored) * (1 / len(scored))
    cost = Cost(max(rollout.cost.calls for rollout in scored), mean.tokens, mean.dollars)
    return Measured(len(scored), cost, max(rollout.most for rollout in scored))


def guessed_replies(pipeline: Pipeline, tokens: int = GUESSED_REPLY_TOKENS) -> dict[str, int]:
    """By agent, the length of a reply that has not been measured."""
    return {agent.name: min(agent.max_tokens or tokens, tokens) for agent in pipeline.agents}


def times(cost: Cost, within: Cost) -> int:
    """How often the cost fits."""
    ratios = [have / need for have, need in ((within.calls, cost.calls), (within.dollars, cost.dollars)) if need > 0]
    return max(0, math.floor(min([*ratios, UNLIMITED]) + ROUNDING))


@dataclass(frozen=True)
class Budget:
    """`bill` holds what the step under way has spent so far. `beforehand` is what was measured before the run."""

    task: Task
    history: History
    roster: Roster
    funds: Funds
    bill: Bill
    reply_tokens: int = GUESSED_REPLY_TOKENS
    beforehand: Measured | None = None

    @property
    def measured(self) -> Measured | None:
        """Among several models it is today's rollouts if those cost more, since every check and the test run them."""
        history = self.history
        latest = measure(trial.rollout for trial in reversed(history.training.values()))
        if latest and self.task.models:
            todays = measure(trial.rollout for trial in history.results.get(("train", history.start), {}).values())
            return max(latest, todays or latest, key=lambda measured: measured.cost.dollars)
        return latest or self.beforehand

    @property
    def rollout(self) -> Cost:
        """The mean of the latest rollouts, with the calls of the longest. It is a guess until one has been scored."""
        return measured.cost if (measured := self.measured) else self._guessed_rollout

    def learned_advice(self, stage: str) -> Cost | None:
        """What one call to the adviser of this stage cost, the last time that there was one."""
        spent = (step.advice for step in reversed(self.history.steps) if step.stage == stage)
        return next((cost * (1 / cost.calls) for cost in spent if cost.calls and cost.tokens), None)

    def advice(self, stage: str) -> Cost:
        """One call to the adviser of this stage: as learned, or else a guess from what it would read."""
        if learned := self.learned_advice(stage):
            return learned
        role, written = ROLES[stage], GUESSED_ADVICE_TOKENS
        if self.beforehand and role in self.beforehand.written:
            written = round(ADVICE_GROWTH * self.beforehand.written[role])
        return self.roster.expected(role, self._guessed_reading(stage), written)

    def set_aside_for(self, stage: str, max_tokens: int) -> Cost:
        """What the gate would hold back while such a call to the adviser is in flight."""
        request = Request(ROLES[stage], "", " " * CHARACTERS_PER_TOKEN * self._guessed_reading(stage), max_tokens)
        return Cost(dollars=self.roster.most(self.roster.provider(request), request))

    def _guessed_reading(self, stage: str) -> int:
        """In tokens. About half of what a rollout's agents read and write, prompts aside, is a repeat of the rest."""
        prompts = sum(map(tokens_in, self.history.prompts(self.history.incumbent).values()))
        shown = GUESSED_ROWS_SHOWN[stage] * max(0, self.rollout.tokens - prompts) / 2
        return round(min(INSTRUCTION_TOKENS + prompts + shown, self.roster.context(ROLES[stage])))

    @property
    def headroom(self) -> Cost:
        """The gate sends a call only if its dearest reply would fit under the cap, so that much can never be spent."""
        return Cost(dollars=measured.most if (measured := self.measured) else 0.0)

    @property
    def left(self) -> Cost:
        return self.funds.left - self.bill.total - self.headroom

    @property
    def final_checks(self) -> FinalChecks:
        """The rows that they can count on, from their shares of the caps. They take more if money is left."""
        pair, whole = self._pair, self.funds.whole
        check_share = CHECK_SHARE if self.task.mutable else ONLY_CHECK_SHARE
        check_rows = min(MOST_CHECK_ROWS_SET_ASIDE, times(pair, whole * check_share))
        test_rows = times(pair, whole * TEST_SHARE)
        wanted = FinalChecks(max(LEAST_CHECKS.check_rows, check_rows), max(LEAST_CHECKS.test_rows, test_rows))
        return wanted.within(self.task)

    @property
    def test_rows(self) -> int:
        return self.final_checks.test_rows

    @property
    def check_rows(self) -> int:
        return self.final_checks.check_rows

    def lacks_for_test(self, rows: int, share: float = 1.0) -> str | None:
        """The end of a sentence, if the test cannot count on so many rows. The funds are this share of the caps."""
        if self.test_rows >= min(rows, len(self.task.test_rows)):
            return None
        needed = self._pair * (rows / TEST_SHARE / share)
        cap = f"--max-cost {math.ceil(100 * needed.dollars) / 100:.2f}"
        if share * needed.calls > self.funds.whole.calls:
            cap = f"--max-calls {math.ceil(needed.calls)}"
        return f"the cap pays for about {self.test_rows}. Raise it ({cap}), or start with a wider margin."

    @property
    def before_test(self) -> Cost:
        return self.left - self._pair * self.test_rows

    @property
    def for_last_check(self) -> Cost:
        """A check that stays in doubt leaves nothing to test, so it may take up to half of the test's money."""
        above_the_least = max(0, self.test_rows - LEAST_CHECKS.test_rows)
        return self.before_test + self._pair * min(self.test_rows // 2, above_the_least)

    @property
    def for_midway_check(self) -> Cost:
        """The champion's half of such a check is what the last check would have had to pay for anyway."""
        return self.spare + self.rollout * self.check_rows

    @property
    def spare(self) -> Cost:
        """What is left for searching, once the test and a last check are paid for."""
        return self.before_test - self._pair * self.check_rows

    def for_advice(self, share: float) -> Cost:
        """A share of the spare dollars, and all of the spare calls, of which advice takes few."""
        spare = self.spare
        return Cost(spare.calls, spare.tokens, share * spare.dollars)

    @property
    def rollouts(self) -> int:
        """How many the search can still pay for."""
        return times(self.rollout, self.spare)

    def affords(self, cost: Cost) -> bool:
        return times(cost, self.spare) >= 1

    @property
    def _pair(self) -> Cost:
        """Two prompt sets on one row."""
        rollout = self.rollout
        return Cost(rollout.calls, rollout.tokens, rollout.dollars * GROWTH_MARGIN) * 2

    @cached_property
    def _guessed_rollout(self) -> Cost:
        pipeline = self.task.pipeline
        row = round(fmean(tokens_in("".join(row.texts)) for row in self.task.splits.train[:ROWS_FOR_A_GUESS]))
        reply = guessed_replies(pipeline, self.reply_tokens)

        def turn(name: str) -> Cost:
            read = tokens_in(pipeline.prompts[name]) + row + sum(reply[parent] for parent in pipeline.parents(name))
            return self.roster.expected("agent", read, reply[name], name)

        called = [slot.agent for slot in pipeline.schedule if pipeline.prompts[slot.agent]]
        turns = summed(turn(name) for name in called if not is_tool_node(name))
        # A route passes agents by, and a tool has its agent called again.
        calls = self.task.rollout_calls
        share = calls / turns.calls if turns.calls and (pipeline.routes or pipeline.tools) else 1.0
        return Cost(calls, share * turns.tokens, share * turns.dollars)
