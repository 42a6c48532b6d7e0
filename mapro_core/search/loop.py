"""The loop of the paper's Algorithm 1, one stored step at a time.

    start from the user's prompts
    repeat, each line a file in `stages/`:
        survey   run the incumbent on training rows
        blame    group the failures into faults, and follow each upstream
        mutate   write a mutation for each fault (10)
        try      run each mutation on its fault's rows
        score    have the judge score pools (4) and hand-offs (5)
        select   choose the next incumbent by max-product (6 to 8), once a person has reviewed it
        check    make it the champion if it gains on validation rows
        stop     when nothing is left that is worth its cost (11)
    check once more, and test the champion on held-out rows

That is the order of the default method. Each file in `methods/` lists the stages of one.

A kind of mutation is a file in `mutations/`, named in `records.py` and called from `stages/mutate.py`. The search sees
only scores and replies: a metric is a file in `execution/metrics/`, named in its `catalog.py`, and a provider is a file
in `models/`, named in its `endpoint.py` and `providers.py`.
"""

from collections.abc import Iterator
from itertools import count

from mapro_core.search.agenda import rest_of_round
from mapro_core.search.context import Services
from mapro_core.search.history import History
from mapro_core.search.methods.catalog import METHODS
from mapro_core.search.spending import Funds
from mapro_core.search.stage_runner import StageRunner
from mapro_core.search.stages.review import take_decisions
from mapro_core.search.steering.decisions import Steering
from mapro_core.search.steps import Stage, Step
from mapro_core.search.task import Task


def advance(task: Task, history: History, steering: Steering, services: Services, funds: Funds) -> Step | None:
    """Do the next stage that has work to do. None means that a person must first decide the mutations that wait."""
    method, history = METHODS[task.options.method], history.under(steering.answers)
    runner = StageRunner(task, method, history, steering, services, funds)
    if step := runner.run(history.round, "review", take_decisions):
        return step
    if steering.waiting(history):
        return None
    steps = (runner.run(number, stage, method.stages[stage]) for number, stage in _to_come(task, history, steering))
    return next(step for step in steps if step)


def upcoming(task: Task, history: History, steering: Steering) -> Stage:
    _, stage = next(_to_come(task, history, steering))
    return "review" if steering.waiting(history) else stage


def _to_come(task: Task, history: History, steering: Steering) -> Iterator[tuple[int, Stage]]:
    """Each stage with its round: the rest of this round, and then whole rounds until one stops the search."""
    method, last = METHODS[task.options.method], history.last_scheduled
    now = last.round if last else 0
    for stage in rest_of_round(method, history, steering):
        yield now, stage
    for number in count(now + 1):
        for stage in method.round:
            yield number, stage
