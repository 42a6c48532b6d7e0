"""Run one stage on a draft of the history, and fill in what every step holds."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from mapro_core.models.cost import Bill, billing
from mapro_core.models.moved_agents import moved
from mapro_core.search.context import Method, Search, Services
from mapro_core.search.corrections import corrected_splits
from mapro_core.search.history import History
from mapro_core.search.spending import ROLES, Budget, Funds
from mapro_core.search.steering.decisions import Steering
from mapro_core.search.steps import Stage, Step
from mapro_core.search.task import Task


@dataclass(frozen=True)
class StageRunner:
    task: Task
    method: Method
    history: History
    steering: Steering
    services: Services
    funds: Funds

    def run(self, round: int, stage: Stage, work: Callable[[Search], Step | None]) -> Step | None:
        """None if the stage had nothing to do. A stage that calls an adviser is handed no held-out row."""
        task, history, services = self.task, self.history, self.services
        services.begin(round, stage)
        if history.corrections:
            task = replace(task, splits=corrected_splits(task.splits, history.corrections))
        draft, bill = history.draft(), Bill(services.paid)
        budget = Budget(task, draft, services.roster, self.funds, bill)
        search = Search(task, self.method, draft, self.steering, services, budget, round, stage)
        with billing(bill), moved(history.models(history.incumbent)):
            step = work(search.training_only() if stage in ROLES else search)
        if step is None:
            return None
        services.paid.update(bill.items)
        return replace(
            step,
            round=round,
            candidates=tuple(draft.candidates[len(history.candidates) :]),
            trials=tuple(draft.trials[len(history.trials) :]),
            advice=bill.of_roles(set(ROLES.values())),
            worth=history.steps[-1].worth + bill.total if history.steps else bill.total,
            corrections=history.corrections,
        )
