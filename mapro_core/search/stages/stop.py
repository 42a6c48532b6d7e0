"""Stop: end the search and say why, or pause a run whose cap cannot buy a useful one."""

import math
from collections.abc import Callable
from itertools import pairwise

from mapro_core.models.budget import BudgetError
from mapro_core.models.cost import Cost
from mapro_core.search.context import Search
from mapro_core.search.faults import failing_rows, standing
from mapro_core.search.forecast import least_cost, useful_cost
from mapro_core.search.spending import times
from mapro_core.search.stages.survey import unconfirmed_rows
from mapro_core.search.statistics import rows_for_margin
from mapro_core.search.steering.review_limits import MOST_IN_A_RUN, has_more_to_ask, is_used_up
from mapro_core.search.steps import Reviewed, Stopped

PATIENCE = 3
CLEAN_ROWS = 48  # With so many passes and no failure, under 6% of rows can be failing.
IDLE_ROUNDS = 3

Rule = Callable[[Search], str | None]


def stop(search: Search, own_rule: Rule) -> Stopped | None:
    reason = limit_reached(search) or has_run_its_course(search, own_rule) or _idle(search)
    return Stopped(stopped=reason) if reason else None


def has_run_its_course(search: Search, own_rule: Rule) -> str | None:
    return None if _decisions_need_a_round(search) else nothing_to_fix(search) or own_rule(search)


def _decisions_need_a_round(search: Search) -> bool:
    """In this round a person stated, wrote, corrected or undid something, or had too much to review."""
    history = search.history
    if has_more_to_ask(history, search.steering, search.round):
        return True
    for before, step in pairwise(history.steps):
        if step.round == search.round and isinstance(step, Reviewed):
            is_untried = any(c.origin == "person" and c.id not in history.evidence for c in step.candidates)
            if step.faults or step.returned or is_untried or step.corrections != before.corrections:
                return True
    return False


def limit_reached(search: Search) -> str | None:
    """The reasons that hold whatever is left to gain."""
    task, history = search.task, search.history
    if search.steering.finish:
        return "finished on request"
    if is_used_up(history, search.steering):
        return f"review limit reached: you were asked about {MOST_IN_A_RUN} mutations. Branch from here to go on"
    has_rivals = any(len(pool) > 1 for pool in search.pools.values()) or history.incumbent != history.start
    if not (task.mutable or task.models or has_rivals):
        return "nothing to choose: no agent has a second candidate or may be edited"
    if not search.round:
        _pause_if_cap_is_too_low(search)
    elif task.options.rounds is not None and search.round >= task.options.rounds:
        return f"round limit of {task.options.rounds} reached"
    elif not search.budget.affords(search.method.least_round(search.budget)):
        return "budget spent"
    return None


def nothing_to_fix(search: Search) -> str | None:
    """Not while any row that was ever seen to fail has yet to pass with these very prompts."""
    known = len(standing(search.history))
    if known < min(CLEAN_ROWS, len(search.task.train_rows)) or failing_rows(search.history) or unconfirmed_rows(search):
        return None
    return f"nothing left to fix: all {known} training rows tried pass"


def out_of_patience(search: Search) -> str | None:
    """The paper's rule (11): no round among the last few gained on the one before."""
    patience = search.task.options.patience or PATIENCE
    checks = [past.check for past in search.history.rounds if past.check]
    scores = [check.before for check in checks[:1]] + [check.after for check in checks]
    gains = [(after or 0) - (before or 0) for before, after in pairwise(scores)]
    if len(gains) >= patience and max(gains[-patience:]) <= 0:
        return f"stalled: no gain on validation rows in {patience} checks"
    return None


def _idle(search: Search) -> str | None:
    """A round that stored no step is idle too."""
    busy = (s.round for s in search.history.steps if s.trials or any(not c.stopped for c in s.candidates))
    return "stalled: nothing new to try" if search.round - max(busy, default=0) >= IDLE_ROUNDS else None


def _pause_if_cap_is_too_low(search: Search) -> None:
    """By now a few rollouts have been measured, and little has been spent."""
    budget = search.budget
    whole, rollout = budget.funds.whole, budget.rollout
    calls, dollars = least_cost(search.method, budget).calls, useful_cost(search.method, budget).dollars
    if calls > whole.calls:
        raise BudgetError(
            f"A rollout takes {rollout.calls:.0f} calls, so a cap of {whole.calls:,.0f} cannot buy one round and the "
            f"final checks. Raise the cap to {math.ceil(calls):,} calls or more."
        )
    if margin := search.task.options.margin:
        rows = rows_for_margin(margin)
        if remedy := budget.lacks_for_test(rows):
            raise BudgetError(f"The margin takes at least {rows} test rows, and {remedy}")
    if dollars > whole.dollars:
        raise BudgetError(
            f"A rollout costs about ${rollout.dollars:.2g}, so a cap of ${whole.dollars:g} buys about "
            f"{times(Cost(dollars=rollout.dollars), whole):,} of them, too few for a useful search and its test. "
            f"Raise the cap to ${math.ceil(100 * dollars) / 100:.2f} or more, or choose a cheaper model."
        )
