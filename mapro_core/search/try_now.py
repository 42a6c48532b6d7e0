"""Answer and try what a person has just stated or written, at once, while the round stays where it is."""

from dataclasses import replace
from functools import partial
from itertools import takewhile

from mapro_core.models.cost import Cost, summed, tokens_in
from mapro_core.search.context import Search, Services
from mapro_core.search.faults import answers_to
from mapro_core.search.history import History
from mapro_core.search.methods.catalog import METHODS
from mapro_core.search.pools import untried
from mapro_core.search.spending import RECENT_ROLLOUTS, Funds
from mapro_core.search.stage_runner import StageRunner
from mapro_core.search.stages.mutate import mutated, rules_for
from mapro_core.search.stages.review import take_decisions
from mapro_core.search.stages.try_mutations import SEARCH_ROWS, SEARCH_WAVES, try_these
from mapro_core.search.stages.trying.at_risk import PASSING_ROWS
from mapro_core.search.stages.trying.subjects import ROWS_PER_FAULT, ROWS_WITH_NO_FAULT
from mapro_core.search.steering.decisions import Decision, Steering
from mapro_core.search.steps import Mutated, Reviewed, Step, Tried
from mapro_core.search.task import Task


def try_at_once(task: Task, history: History, steering: Steering, services: Services, funds: Funds) -> Step | None:
    """Do the next step towards evidence for what a person has stated or written. None means that none is left."""
    method, history = METHODS[task.options.method], history.under(steering.answers)
    run = partial(StageRunner(task, method, history, steering, services, funds).run, history.round)
    step = run("review", take_decisions)
    if step or history.stopped:
        return step
    step = run("mutate", _answer_stated_faults) or run("try", _try_own_mutations)
    return step and replace(step, at_once=True)


def _answer_stated_faults(search: Search) -> Mutated | None:
    """Those that the mutator has not yet been shown."""
    history = search.history
    since = takewhile(lambda step: step.stage != "mutate", reversed(history.steps))
    stated = [history.faults[fault.id] for step in since if isinstance(step, Reviewed) for fault in step.faults]
    due = [f for f in stated if f.decision in search.steering.ids and not answers_to(history, f)]
    blamed = {agent: its for agent in search.editable if (its := [fault for fault in due if fault.agent == agent])}
    proposals, shown = rules_for(search, blamed)
    return mutated(search, proposals, history.pools, shown)


def _try_own_mutations(search: Search) -> Tried | None:
    """What the person wrote, and the mutator's answers to the faults that they stated."""
    history = search.history

    def is_theirs(mutation: int) -> bool:
        found = history.candidates[mutation]
        return found.origin == "person" or any(history.faults[fault].decision for fault in found.answers)

    mutations = list(filter(is_theirs, untried(search)))
    return try_these(search, mutations, keep_pools=True) if mutations else None


def price(history: History, decision: Decision | None = None) -> Cost:
    """About what trying this at once costs, going by the latest rollouts. With no decision, that is any edited card.

    For a stated fault or rule it is the most, which is spent only if its rows are hard to find.
    """
    if decision is None:
        return _rollout(history, None) * (ROWS_PER_FAULT + PASSING_ROWS)
    candidate = history.candidates[decision.candidate]
    changed = _rollout(history, candidate.agent)
    if decision.kind == "edit" and (evidence := history.evidence.get(candidate.id)):
        return changed * (len(evidence.failing) + max(PASSING_ROWS, len(evidence.passing)))
    if decision.kind not in ("edit", "write", "rule", "blame"):
        return Cost()
    cost = changed * (ROWS_WITH_NO_FAULT + PASSING_ROWS)
    if decision.kind in ("rule", "blame"):
        cost += (_rollout(history, None) + changed) * (SEARCH_WAVES * SEARCH_ROWS)
    return cost + _call_to_mutator(history) if decision.kind == "blame" else cost


def _rollout(history: History, changed: str | None) -> Cost:
    """Only the changed agent and those after it are paid for again."""
    recent = [trial.rollout for trial in history.training.values() if trial.rollout.turns][-RECENT_ROLLOUTS:]
    prompts, costs = history.prompts(history.incumbent), []
    for rollout in recent:
        sizes = [tokens_in(prompts[turn.agent] + turn.input + turn.output) for turn in rollout.turns]
        first = next((place for place, turn in enumerate(rollout.turns) if turn.agent == changed), 0)
        cost = rollout.cost * (sum(sizes[first:]) / max(1, sum(sizes)))
        costs.append(Cost(max(1, rollout.cost.calls - first), cost.tokens, cost.dollars))
    return summed(costs) * (1 / max(1, len(costs)))


def _call_to_mutator(history: History) -> Cost:
    """Until it has been called, the blamer's call or one rollout stands in for it."""
    for stage in ("mutate", "blame"):
        for step in reversed(history.steps):
            if step.stage == stage and step.advice.calls:
                return step.advice * (1 / step.advice.calls)
    return _rollout(history, None)
