"""Stop: end the search, and say why."""

from itertools import pairwise

from mapro_core.search.belief.posterior import Belief, results_of
from mapro_core.search.context import Search
from mapro_core.search.records import Step
from mapro_core.search.stages.evaluate import CLEAN_ROWS

PATIENCE = 3


def stop(search: Search) -> Step | None:
    """The last word on each edit's measured effect is kept for the knowledge base."""
    if not (reason := _reason(search)):
        return None
    belief = Belief(search.task, search.history, results_of(search.history.trials), {})
    return search.step(stopped=reason, effects=belief.measured_edits())


def _reason(search: Search) -> str | None:
    task, history = search.task, search.history
    if search.steering.finish:
        return "finished on request"
    scores = history.scores("train", history.incumbent)
    if len(scores) >= min(CLEAN_ROWS, len(task.train_rows)) and min(scores.values(), default=0) == 1:
        return f"nothing left to fix: all {len(scores)} training rows tried pass"
    if (
        not task.mutable
        and all(len(pool) == 1 for pool in search.pools.values())
        and history.incumbent == history.start
    ):
        return "nothing to choose: no agent has a second candidate or may be edited"
    if task.options.rounds is not None and search.round >= task.options.rounds:
        return f"round limit of {task.options.rounds} reached"
    if search.spare < (search.method.round_calls(task, 1) if search.round else 1):
        return "budget spent"
    if len(history.rounds) > 3 and not any(_was_busy(turn.steps) for turn in history.rounds[-3:]):
        return "stalled: nothing new to try"
    return search.method.stalled(search)


def _was_busy(steps: list[Step]) -> bool:
    return any(step.trials or any(not candidate.stopped for candidate in step.candidates) for step in steps)


def out_of_patience(search: Search) -> str | None:
    """The paper's rule (11): no round among the last few gained on the one before."""
    patience = search.task.options.patience or PATIENCE
    checks = [turn.check for turn in search.history.rounds if turn.check]
    scores = [check.before for check in checks[:1]] + [check.after for check in checks]
    gains = [(after or 0) - (before or 0) for before, after in pairwise(scores)]
    if len(gains) >= patience and max(gains[-patience:]) <= 0:
        return f"stalled: no gain on validation rows in {patience} checks"
    return None
