"""Where replies vary, a failing row may pass by luck. Rerunning the incumbent tells a fix from that."""

from collections.abc import Collection, Mapping

from mapro_core.execution.rollout import Rollout
from mapro_core.search.context import Search
from mapro_core.search.records import Trial

A_CHANGE = 0.05  # the least difference in a row's score that counts as fixing or breaking it
PROBES = 3  # reruns a round, until...
STEADY_AFTER = 6  # ...so many have shown that a failing row fails again


def lucky_rows(search: Search, fixed: Mapping[str, Collection[str]]) -> set[str]:
    """Those of the fixed rows on which the incumbent does better the second time.

    `fixed` gives the agents that each row's mutation changed. Only they are asked anew, as they were for the mutation.
    """
    rows = list(fixed)
    probes = PROBES if not luck_rate(search) and len(_reruns(search)) < STEADY_AFTER else 0
    _rerun(search, {row: fixed[row] for row in rows[:probes]})
    if luck_rate(search):
        _rerun(search, {row: fixed[row] for row in rows[probes:]})
    own = (trial for trial in _reruns(search) if trial.prompts == search.history.incumbent)
    return {trial.rollout.row for trial in own if _did_better(search, trial)}


def luck_rate(search: Search) -> float:
    """Over the whole run so far."""
    reruns = _reruns(search)
    lucky = [trial for trial in reruns if _did_better(search, trial)]
    return len(lucky) / max(1, len(reruns))


def _rerun(search: Search, redrawn: Mapping[str, Collection[str]]) -> None:
    history = search.history
    prompts = history.prompts(history.incumbent)
    done = {trial.rollout.row for trial in _reruns(search) if trial.prompts == history.incumbent}
    rows = [row for row in redrawn if row not in done][: search.budget.rollouts // 2]

    def run(row: str) -> Rollout:
        return search.services.executor.rollout(prompts, search.task.train_rows[row], redrawn[row])

    for rollout in list(search.services.each(run, rows)):
        history.add_trial(Trial(history.incumbent, "train", rollout, rerun=True))


def _reruns(search: Search) -> list[Trial]:
    return [trial for trial in search.history.training.values() if trial.rerun and trial.rollout.score is not None]


def _did_better(search: Search, rerun: Trial) -> bool:
    """Only the same prompts on the same row say anything about luck."""
    first = search.score(rerun.prompts, rerun.rollout.row)
    return first is not None and (rerun.rollout.score or 0.0) - first >= A_CHANGE
