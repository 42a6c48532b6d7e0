"""Drive the product's own loop in memory, against a world that plays the agents and advisers and counts calls."""

from dataclasses import dataclass

from mapro_core.data.rows import Row, Splits
from mapro_core.execution.rollout import Rollout
from mapro_core.pipeline.graph import Pipeline
from mapro_core.search.history import History
from mapro_core.search.lab import Lab
from mapro_core.search.loop import advance
from mapro_core.search.plan import forecast
from mapro_core.search.steering import Steering
from mapro_core.search.task import Options, Refinement, Task

Lessons = tuple[Refinement, ...]


class World:
    """Both an Executor and the Advisers. `paid` is the one cache: a call costs only if its key is new."""

    pipeline: Pipeline
    rows: tuple[Row, ...]

    def __init__(self) -> None:
        self.paid: set[object] = set()

    def pay(self, key: object = None) -> None:
        self.paid.add(object() if key is None else key)

    @property
    def spent(self) -> int:
        """In the unit of the budget."""
        return len(self.paid)

    def as_calls(self, amount: int) -> int:
        return amount

    def rollout(self, prompts: dict[str, str], row: Row) -> Rollout:
        raise NotImplementedError

    def lab(self) -> Lab:
        return Lab(self, self)

    def held_out(self, prompts: dict[str, str]) -> float:
        """The score on rows that no method sees."""
        raise NotImplementedError


@dataclass(frozen=True)
class Outcome:
    """`gain` is held-out, in points. A refused budget has no history and gains nothing."""

    gain: float
    calls: int
    history: History | None = None


def task_for(world: World, options: Options, budget: int, refinements: Lessons = (), test: int = 0) -> Task:
    """A third of the world's rows validate, as in the default split; `test` rows are taken off first."""
    rows = world.rows[test:]
    cut = options.validation_rows or len(rows) // 3
    splits = Splits(rows[cut:], rows[:cut], world.rows[:test])
    return Task(world.pipeline, splits, options, budget, len(world.pipeline.agents), refinements=refinements)


def least_budget(world: World, options: Options) -> int:
    return forecast(task_for(world, options, 1)).least_calls


def run(world: World, options: Options, budget: int, refinements: Lessons = (), test: int = 0) -> Outcome:
    task = task_for(world, options, world.as_calls(budget), refinements, test)
    if task.budget < forecast(task).least_calls:
        return Outcome(0.0, 0)
    history, lab = History(world.pipeline), world.lab()
    while not history.finished:
        history.add(advance(task, history, Steering(), lab, world.as_calls(budget - world.spent)))
    before, after = (world.held_out(history.prompts(prompts)) for prompts in (history.start, history.champion))
    return Outcome(100 * (after - before), len(world.paid), history)
