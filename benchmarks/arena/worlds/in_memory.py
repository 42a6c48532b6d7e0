"""The product's loop on a world, through the real gate and executor and the arena's meter, with no HTTP or SQLite."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from benchmarks.arena.calls import ADVISER, Call, Client
from benchmarks.arena.run import Run
from benchmarks.arena.task import PromptSet, messages_of, reply_of
from mapro_core.data.rows import Row
from mapro_core.models.budget import BudgetError, Caps
from mapro_core.models.calls import Reply, Request
from mapro_core.models.gate import Gate
from mapro_core.models.prices import Price
from mapro_core.models.roster import Roster
from mapro_core.runs.services.funds import funds
from mapro_core.search.context import Services
from mapro_core.search.fitted_refinements import FittedRefinement
from mapro_core.search.history import History
from mapro_core.search.loop import advance
from mapro_core.search.steering.decisions import Steering
from mapro_core.search.steps import Step
from mapro_core.search.task import Options, Task

Watcher = Callable[[Run, History, Step], None]


@dataclass(frozen=True)
class Searched:
    """`stages` has the dollars that each stage spent. `claims_gain` is whether the run's own test found a gain."""

    stopped: str = ""
    claims_gain: bool = False
    stages: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class _Provider:
    identity: str
    price: Price
    client: Client

    def send(self, request: Request) -> Reply:
        return reply_of(self.client.ask(Call(self.identity, messages_of(request), request.max_tokens)))


def optimize(
    run: Run,
    options: Options,
    caps: Caps,
    test: tuple[Row, ...],
    watch: Watcher | None = None,
    refinements: tuple[FittedRefinement, ...] = (),
) -> Searched:
    """As in the arena's other tiers, the run's final test counts against its caps and is no part of its curve."""
    pipeline, prices = run.task.pipeline, run.meter.prices
    adviser = _Provider(ADVISER, Price(*prices.adviser), run.bill)
    agents = _Provider(run.task.model, Price(*prices.agent), run.bill)
    gate = Gate(Roster(adviser, {"agent": agents}), caps)
    executor = run.task.executor(gate)
    task = Task(pipeline, replace(run.task.splits, test=test), options, executor.rollout_calls, refinements=refinements)
    services, history = Services(executor, gate, gate.roster), History(pipeline)
    stages: dict[str, float] = defaultdict(float)
    while not history.finished:
        before = run.bill.spend.dollars
        try:
            step = advance(
                task, history, Steering(), services, funds(caps, history.steps[-1] if history.steps else None)
            )
        except BudgetError as error:
            run.note_pick(PromptSet(history.prompts(history.champion)))
            return Searched(f"paused: {error}", stages=dict(stages))
        assert step, "nobody reviews, so no step waits"
        history.add(replace(step, calls=gate.used, sent=gate.sent, cost=gate.cost))
        if step.stage != "test":
            stages[step.stage] += run.bill.spend.dollars - before
            run.note_pick(PromptSet(history.prompts(history.champion)))
        if watch:
            watch(run, history, step)
    return Searched(history.stopped or "", bool(history.test and history.test.interval[0] > 0), dict(stages))
