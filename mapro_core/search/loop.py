"""The loop of the paper's Algorithm 1, one stored step at a time. A method lists its stages, in `methods/`."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count

from mapro_core.models.cost import Bill, billing
from mapro_core.models.moved import moved
from mapro_core.search.context import Method, Search, Services
from mapro_core.search.corrections import corrected_splits
from mapro_core.search.history import History
from mapro_core.search.methods.catalog import METHODS
from mapro_core.search.spending import Budget, Funds
from mapro_core.search.stages.out_of_turn import answer_stated_faults, try_the_persons
from mapro_core.search.stages.review import take_decisions
from mapro_core.search.steering.decisions import Steering
from mapro_core.search.steps import Stage, Step
from mapro_core.search.task import Task

ADVISED: tuple[Stage, ...] = ("blame", "mutate", "score")
ADVISERS = ("blamer", "mutator", "judge")


def advance(task: Task, history: History, steering: Steering, services: Services, funds: Funds) -> Step | None:
    """Do the next step. None means that a person must first decide the mutations that are waiting."""
    method, history = METHODS[task.options.method], history.under(steering.answers)
    do = partial(_do, task, history, steering, services, funds)
    if step := do(history.round, "review", take_decisions):
        return step
    if steering.waiting(history):
        return None
    agenda = _agenda(method, history, steering)
    return next(step for number, stage in agenda if (step := do(number, stage, method.stages[stage])))


def try_at_once(task: Task, history: History, steering: Steering, services: Services, funds: Funds) -> Step | None:
    """Do the next step towards evidence for what a person has stated or written. None means that none is left."""
    history = history.under(steering.answers)
    do = partial(_do, task, history, steering, services, funds, history.round)
    step = do("review", take_decisions)
    if step or history.stopped:
        return step
    step = do("mutate", answer_stated_faults) or do("try", try_the_persons)
    return step and replace(step, at_once=True)


def upcoming(task: Task, history: History, steering: Steering) -> Stage:
    if steering.waiting(history):
        return "review"
    return next(_agenda(METHODS[task.options.method], history, steering))[1]


def _do(
    task: Task,
    history: History,
    steering: Steering,
    services: Services,
    funds: Funds,
    number: int,
    stage: Stage,
    work: Callable[[Search], Step | None],
) -> Step | None:
    """Run one stage on a draft of the history, and fill in what every step holds."""
    services.begin(number, stage)
    if history.corrections:
        task = replace(task, splits=corrected_splits(task.splits, history.corrections))
    draft, bill = history.draft(), Bill(services.paid)
    budget = Budget(task, draft, services.roster, funds, bill)
    search = Search(task, METHODS[task.options.method], draft, steering, services, budget, number, stage)
    with billing(bill), moved(history.models(history.incumbent)):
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
        worth=history.steps[-1].worth + bill.total if history.steps else bill.total,
        corrections=history.corrections,
    )


def _agenda(method: Method, history: History, steering: Steering) -> Iterator[tuple[int, Stage]]:
    """The stages still to come, each with its round."""
    last = history.last_in_turn
    now = last.round if last else 0
    if history.stopped:
        if last and last.stage == "stop":
            yield now, "check"
        yield now, "test"
    stages = method.opening if now == 0 and (not last or last.stage in method.opening) else method.round
    if history.asks:  # The person may have edited a mutation, which is tried before it is chosen.
        stages = stages[stages.index("try" if "try" in stages else "select") :]
    elif last:
        stages = stages[stages.index(last.stage) + 1 :]
    if steering.finish:  # What the person has accepted is adopted first.
        yield from ((now, stage) for stage in stages if history.asks and stage == "select")
        yield now, "stop"
    yield from ((now, stage) for stage in stages)
    yield from ((number, stage) for number in count(now + 1) for stage in method.round)
