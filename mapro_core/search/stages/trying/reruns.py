"""Where replies vary, a failing row may pass by luck. Rerunning the incumbent tells a fix from that."""

from collections.abc import Collection, Mapping

from mapro_core.execution.rollout import Rollout
from mapro_core.search.context import Search
from mapro_core.search.records import Trial

A_CHANGE = 0.05  # the least difference in a row's score that counts as fixing or breaking it
PROBES = 3  # reruns a round, until...
STEADY_AFTER = 6  # ...so many have shown that a failing row fails again


def rerun_scores(search: Search, fixed: Mapping[str, Collection[str]]) -> dict[str, float]:
    """The incumbent's scores the second time, on as many of the fixed rows as need it.

    `fixed` gives the agents that each row's mutation changed. Only they are asked anew, as they were for the mutation.
    """
    rows = list(fixed)
    probes = PROBES if not luck_rate(search) and len(_gains_by_luck(search)) < STEADY_AFTER else 0
    _rerun(search, {row: fixed[row] for row in rows[:probes]})
    if luck_rate(search):
        _rerun(search, {row: fixed[row] for row in rows[probes:]})
    own = (trial for trial in _reruns(search) if trial.prompts == search.history.incumbent)
    return {trial.rollout.row: trial.rollout.score or 0.0 for trial in own}


def luck_rate(search: Search) -> float:
    """Over the whole run so far."""
    gains = _gains_by_luck(search)
    return len([gain for gain in gains if gain >= A_CHANGE]) / max(1, len(gains))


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


def _gains_by_luck(search: Search) -> list[float]:
    """Only the same prompts on the same row say anything about luck."""
    pairs = ((search.score(trial.prompts, trial.rollout.row), trial.rollout.score) for trial in _reruns(search))
    return [again - first for first, again in pairs if first is not None and again is not None]
