"""The paper's run on a batch of training rows, which also keeps the judge's demonstrations (3.1 and 9)."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain

from mapro_core.data.rows import Row
from mapro_core.search.advisers import critic
from mapro_core.search.context import Search
from mapro_core.search.faults import passes
from mapro_core.search.records import Demonstrations, Example
from mapro_core.search.spending import times
from mapro_core.search.stages.score import context_for
from mapro_core.search.steps import Surveyed, Tried

BATCH = 5
DEMONSTRATIONS = 3  # of each kind, as in the paper's Appendix B
Finding = tuple[str, Example, bool]
"""An agent, a demonstration, and whether it is a good one."""


def run_batch(search: Search) -> Surveyed | None:
    """The incumbent runs on the least used rows, and the critic sorts each judged pool."""
    history = search.history
    if not (rows := _batch(search)):
        return None
    search.roll_out((history.incumbent, row) for row in rows)
    scores = [score for row in rows if (score := search.score(history.incumbent, row.id)) is not None]
    judged = history.rounds[-1].judgements if scores else {}

    def criticise(name: str) -> list[Finding]:
        reward = dict(zip(judged[name].pool, judged[name].scores, strict=True))
        pool = list(dict.fromkeys((search.current(name).id, *reward)))
        prompts, shown = [history.candidates[i].text for i in pool], history.demonstrations.get(name, Demonstrations())
        rewards, result = tuple(map(reward.get, pool)), sum(scores) / len(scores)
        sorting = critic.criticise(search.services.client, context_for(search), name, prompts, rewards, result, shown)
        return [(name, Example("", "", prompts[place]), good) for place, good in sorting.items()]

    findings = search.services.each(criticise, _affordable(search, judged))
    return Surveyed(demonstrations=_with_findings(search, findings))


def run_random_sets(search: Search) -> Tried:
    """Prompts of random sets that pass are the first good demonstrations, and perturbed copies the bad ones."""
    history = search.history
    sets = [tuple(int(search.rng.choice(pool)) for pool in search.pools.values()) for _ in range(BATCH)]
    search.roll_out(zip(sets, _batch(search), strict=False))
    good = [
        (turn.agent, Example(turn.input, turn.output, history.prompts(trial.prompts)[turn.agent]), True)
        for trial in history.training.values()
        if passes(trial)
        for turn in trial.rollout.turns
    ]
    prompts = {name: example.prompt for name, example, _ in good if len(search.pools[name]) > 1}

    def degrade(name: str) -> list[Finding]:
        worse = critic.degrade(search.services.client, context_for(search), name, prompts[name])
        return [(name, Example("", "", worse), False)] if worse else []

    findings = [good, *search.services.each(degrade, _affordable(search, prompts))]
    return Tried(demonstrations=_with_findings(search, findings))


def _batch(search: Search) -> list[Row]:
    uses = Counter(trial.rollout.row for trial in search.history.training.values())
    rows = sorted(search.task.train_rows.values(), key=lambda row: uses[row.id])
    return rows[: min(BATCH, search.budget.rollouts)]


def _affordable(search: Search, agents: Iterable[str]) -> list[str]:
    """The agents for which the critic is wanted and can be paid."""
    options, budget = search.task.options, search.budget
    if not (options.demonstrations and options.judge):
        return []
    return list(agents)[: times(budget.advice("score"), budget.spare)]


def _with_findings(search: Search, findings: Iterable[list[Finding]]) -> dict[str, Demonstrations]:
    """Each agent keeps its newest few good and bad demonstrations."""
    if not search.task.options.demonstrations:
        return {}
    changed: dict[str, Demonstrations] = {}
    for name, example, is_good in chain.from_iterable(findings):
        old = changed.get(name) or search.history.demonstrations.get(name, Demonstrations())
        good, bad = ([e for e in side if e.prompt != example.prompt] for side in (old.good, old.bad))
        (good if is_good else bad).append(example)
        changed[name] = Demonstrations(tuple(good[-DEMONSTRATIONS:]), tuple(bad[-DEMONSTRATIONS:]))
    return changed
