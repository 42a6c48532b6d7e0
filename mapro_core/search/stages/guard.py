"""The default method's check: the champion changes on the probability of a gain, as soon as that is clear."""

from dataclasses import replace

from mapro_core.search.belief.posterior import Belief, Result, results_of
from mapro_core.search.context import Search
from mapro_core.search.records import Step
from mapro_core.search.stages.check import affordable_rows, duel
from mapro_core.search.statistics import filled

PROMOTE = 0.75  # at the last row; before it the probability must pass SURE or fall under HOPELESS
SURE, HOPELESS = 0.97, 0.35
MIDWAY = (2 / 3, 1 / 3)  # the shares of the budget left at which a long run is also checked
LONG_RUN = 12  # rounds


def check_by_belief(search: Search) -> Step | None:
    """One more look at validation rows. An unscored row counts against the challenger."""
    history, champion, challenger = search.history, search.champion, search.history.incumbent
    last = next((step.check for step in reversed(history.steps) if step.stage != "review"), None)
    seen = last.rows if last and last.challenger == challenger else 0
    if challenger == champion or (last and last.outcome != "open") or not (history.stopped or last or _due(search)):
        return None
    first = max(2, len(search.validation_rows) // 4)
    if history.stopped:
        rows = affordable_rows(search, search.task.validation_rows, search.check_calls)
    else:
        rows = affordable_rows(search, search.validation_rows[: 2 * first], search.spare)
    if not (looked := rows[: max(first, seen + -(-seen // 2))]):
        return None
    result = duel(search, champion, challenger, looked, "validation")
    evidence = [
        Result(prompts, row.id, score)
        for prompts, scores in ((champion, filled(result.before, 1.0)), (challenger, filled(result.after, 0.0)))
        for row, score in zip(looked, scores, strict=True)
    ]
    belief = Belief(search.task, history, [*results_of(history.trials), *evidence], {}, [history.start])
    gain, overall = belief.gains([(champion, challenger), (history.start, challenger)])
    final = len(looked) == len(rows)
    # A champion that has already beaten the start only has to be more likely than not the worse of the two.
    enough = overall.probability >= (PROMOTE if final and history.stopped else SURE)
    better = enough and gain.probability >= (0.5 if final else 0.8) and result.worst_gain >= 0
    check = replace(
        result.check(challenger),
        probability=gain.probability,
        outcome="promoted" if better else "kept" if final or gain.probability < HOPELESS else "open",
    )
    return search.step(trials=result.trials, check=check)


def _due(search: Search) -> bool:
    task, history = search.task, search.history
    if task.budget < LONG_RUN * search.method.round_calls(task, task.options.pool_size - 1):
        return False
    passed = sum(search.spare < share * task.budget for share in MIDWAY)
    return search.round >= LONG_RUN / 3 and passed > sum(turn.check is not None for turn in history.rounds)
