"""The default method's own reasons to stop: nothing is left that is worth its cost."""

from mapro_core.search.advisers.usefulness import NO_ROOM, mutator_is_weak
from mapro_core.search.context import Search
from mapro_core.search.faults import failing_rows
from mapro_core.search.history import Round
from mapro_core.search.mutations.tidy import has_tidied
from mapro_core.search.pools import untried
from mapro_core.search.stages.blaming.open_rows import worth_examining
from mapro_core.search.stages.cheaper.margin import is_mending, nothing_left_to_save
from mapro_core.search.stages.mutate import due_faults
from mapro_core.search.stages.stop import PATIENCE
from mapro_core.search.stages.survey import MOST_ROWS, has_run_every_cluster

NEGLIGIBLE = 0.005  # a gain in score


def nothing_worth_its_cost(search: Search) -> str | None:
    if _has_work_waiting(search):
        return None
    if search.task.options.margin is not None and (is_mending(search) or nothing_left_to_save(search)):
        return nothing_left_to_save(search)
    if not search.task.mutable:
        return _settled(search)
    if has_tidied(search.history):
        return "no fault worth its cost is left, and the prompts have been tidied where that saved tokens"
    return _no_mutation_worked(search) or _no_row_to_examine(search) or _no_recent_gain(search)


def _has_work_waiting(search: Search) -> bool:
    has_stated_fault = any(fault.decision is not None for fault in due_faults(search))
    return not search.round or bool(untried(search)) or (has_stated_fault and not mutator_is_weak(search.history))


def _settled(search: Search) -> str | None:
    """With fixed pools, a selection's progress is what knowing the best set for certain would still add."""
    regrets = [past.selection.progress or 0.0 for past in search.history.rounds if past.selection]
    is_settled = len(regrets) > 1 and max(regrets[-2:]) < NEGLIGIBLE
    return "settled: no other set of candidates is likely to be better" if is_settled else None


def _no_mutation_worked(search: Search) -> str | None:
    if not mutator_is_weak(search.history) or search.task.options.examples:
        return None
    last = [candidate for candidate in search.history.candidates if candidate.origin == "mutator"][-1]
    why = f"the last was stopped because {last.stopped}" if last.stopped else "those tried fixed no rows"
    if last.stopped == NO_ROOM:
        return f"no mutation worked: {why}. Raise the cap, or give a mutator with a larger context"
    return f"no mutation worked: {why}. Give a stronger mutator, or allow examples"


def _no_row_to_examine(search: Search) -> str | None:
    history = search.history
    steps = (step for past in history.rounds[search.round :] for step in past.steps)
    surveyed = sum(len(step.trials) for step in steps if step.stage == "survey")
    has_looked_enough = surveyed >= MOST_ROWS or has_run_every_cluster(search)
    if worth_examining(search) or not has_looked_enough or not (left := len(failing_rows(history))):
        return None
    return (
        f"no fault worth its cost is left: {left} failing rows resisted every fix, have doubtful answers, "
        "or have a fix that was not chosen"
    )


def _no_recent_gain(search: Search) -> str | None:
    last_gain = max((past.number for past in search.history.rounds if _gained(past)), default=0)
    patience = search.task.options.patience or PATIENCE
    if search.round - last_gain < patience:
        return None
    return f"no fault worth its cost is left: nothing was gained in {patience} rounds"


def _gained(past: Round) -> bool:
    was_lost = past.check is not None and past.check.outcome == "lost"
    return past.selection is not None and (past.selection.progress or 0.0) >= NEGLIGIBLE and not was_lost
