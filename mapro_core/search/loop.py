"""The loop of the paper's Algorithm 1, one stored step at a time. A method lists its stages, in `methods/`."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from mapro_core.models.cost import Bill, billing
from mapro_core.search.budget import Budget, Funds
from mapro_core.search.context import Method, Search, Services
from mapro_core.search.history import History
from mapro_core.search.methods.catalog import METHODS
from mapro_core.search.stages.review import take_decisions
from mapro_core.search.steering import Steering
from mapro_core.search.steps import Stage, Step
from mapro_core.search.task import Task

ADVISED: tuple[Stage, ...] = ("blame", "mutate", "score")
ADVISERS = ("blamer", "mutator", "judge")


def advance(task: Task, history: History, steering: Steering, services: Services, funds: Funds) -> Step | None:
    """Do the next step. None means that a person must first decide the mutations that are waiting."""
    method = METHODS[task.options.method]
    last = history.steps[-1] if history.steps else None

    def do(number: int, stage: Stage) -> Step | None:
        draft, bill = history.draft(), Bill(services.paid)
        budget = Budget(task, draft, services.roster, funds, bill)
        search = Search(task, method, draft, steering, services, budget, number, stage)
        work = take_decisions if stage == "review" else method.stages[stage]
        with billing(bill):
            step = work(search.training_only() if stage in ADVISED else search)
        if step is None:
            return None
        services.paid.update(bill.items)
        return replace(
            step,
            round=number,
            candidates=tuple(draft.candidates[len(history.candidates) :]),
            trials=tuple(draft.trials[len(history.trials) :]),
            advice=bill.of_roles(ADVISERS),
            worth=last.worth + bill.total if last else bill.total,
        )

    if step := do(last.round if last else 0, "review"):
        return step
    if steering.waiting(history):
        return None
    return next(step for number, stage in _agenda(method, history, steering) if (step := do(number, stage)))


def upcoming(task: Task, history: History, steering: Steering) -> Stage:
    if steering.waiting(history):
        return "review"
    return next(_agenda(METHODS[task.options.method], history, steering))[1]


def _agenda(method: Method, history: History, steering: Steering) -> Iterator[tuple[int, Stage]]:
    """The stages still to come, each with its round."""
    last = next((step for step in reversed(history.steps) if step.stage != "review"), None)
    now = last.round if last else 0
    if steering.finish and not history.stopped:
        yield now, "stop"
    if history.stopped:
        if last and last.stage == "stop":
            yield now, "check"
        yield now, "test"
    stages = method.opening if now == 0 and (not last or last.stage in method.opening) else method.round
    if history.asks:  # The person may have edited a mutation, which is tried before it is chosen.
        stages = stages[stages.index("try" if "try" in stages else "select") :]
    elif last:
        stages = stages[stages.index(last.stage) + 1 :]
    yield from ((now, stage) for stage in stages)
    yield from ((number, stage) for number in count(now + 1) for stage in method.round)
