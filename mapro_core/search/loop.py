"""The loop of the paper's Algorithm 1, one stored step at a time."""

from collections.abc import Iterator
from itertools import count

from mapro_core.search.context import Method, Search
from mapro_core.search.history import History
from mapro_core.search.lab import Lab
from mapro_core.search.methods.catalog import METHODS
from mapro_core.search.records import Stage, Step
from mapro_core.search.stages.review import take_decisions
from mapro_core.search.steering import Steering
from mapro_core.search.task import Task


def advance(task: Task, history: History, steering: Steering, lab: Lab, calls_left: int) -> Step | None:
    """Do the next step. None means that a person must first decide the mutations that are waiting."""
    method = METHODS[task.options.method]
    if step := take_decisions(task, history, steering):
        return step
    if steering.waiting(history):
        return None
    for number, stage in _agenda(method, history, steering):
        if step := method.stages[stage](Search(task, method, history, steering, lab, calls_left, number, stage)):
            return step
    raise ValueError("The search has finished.")


def upcoming(task: Task, history: History, steering: Steering) -> Stage:
    if steering.waiting(history):
        return "review"
    return next(_agenda(METHODS[task.options.method], history, steering), (0, "test"))[1]


def _agenda(method: Method, history: History, steering: Steering) -> Iterator[tuple[int, Stage]]:
    """The stages still to come, each with its round."""
    last = next((step for step in reversed(history.steps) if step.stage != "review"), None)
    now = last.round if last else 0
    if history.finished:
        return
    if history.stopped or steering.finish:
        yield from ((now, stage) for stage in _ENDING[bool(history.stopped) :])
        return
    stages = method.round if now else method.opening
    if last:
        unfinished = bool(last.asks) or (last.check is not None and last.check.outcome == "open")
        stages = stages[stages.index(last.stage) + (not unfinished) :]
    yield from ((now, stage) for stage in stages)
    yield from ((number, stage) for number in count(now + 1) for stage in method.round)


_ENDING: tuple[Stage, ...] = ("stop", "check", "test")
