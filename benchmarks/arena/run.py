"""One run of one optimizer on one task: its bill, its budget, and the prompts that it has picked so far."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from benchmarks.arena.calls import ADVISER, Call, Message
from benchmarks.arena.meter import Bill, Meter, RunCache, Spend
from benchmarks.arena.slots import Slots
from benchmarks.arena.task import PromptSet, Task
from mapro_core.data.rows import Row
from mapro_core.execution.rollout import Rollout

_PLACEHOLDER = re.compile(r"\{\{[^\W\d][\w-]*\}\}|\{[^\W\d][\w-]*\}")


@dataclass(frozen=True)
class Budget:
    """An optimizer starts no new step once either is reached."""

    dollars: float
    agent_calls: float = math.inf


@dataclass(frozen=True)
class Pick:
    """What the user would get on stopping the optimizer, and what it had spent when it got there."""

    spend: Spend
    chosen: PromptSet


class Run:
    """`name` keeps this run's advice apart from that of other runs, and finds it again in the journal.

    The product has a cache of its own, so it calls `uncached`. The peers call `cached`, and never pay twice.
    """

    def __init__(
        self,
        name: str,
        task: Task,
        meter: Meter,
        budget: Budget,
        seed: int = 0,
        concurrency: int = 1,
        latency: float = 0.0,
    ) -> None:
        self.name = name
        self.task = task
        self.meter = meter
        self.budget = budget
        self.seed = seed
        self.concurrency = concurrency
        self.bill = Bill(meter, name)
        self.uncached = Slots(self.bill, latency, concurrency)
        self.cached = RunCache(self.uncached)
        self.picks = [Pick(Spend(), task.start)]
        self.search_spend = Spend()
        self.notes: list[str] = []

    @property
    def out_of_budget(self) -> bool:
        spend = self.bill.spend
        return spend.dollars >= self.budget.dollars or spend.agent_calls >= self.budget.agent_calls

    def rollouts(self, chosen: PromptSet, rows: Sequence[Row]) -> list[Rollout]:
        return self.task.rollouts(chosen, rows, self.cached, self.concurrency)

    def advise(self, text: str) -> str:
        return self.cached.ask(Call(ADVISER, (Message("user", text),))).text

    def note_pick(self, chosen: PromptSet) -> None:
        """Call it whenever the pick may have changed, and once more when the search ends."""
        self.search_spend = self.bill.spend
        if chosen != self.picks[-1].chosen:
            self.picks.append(Pick(self.search_spend, chosen))

    def as_written(self, prompts: Mapping[str, str]) -> PromptSet:
        """A peer's text, with each `{name}` escaped unless the agent's starting prompt uses it as a placeholder."""

        def escaped(agent: str) -> str:
            start = self.task.pipeline.prompts[agent]
            return _PLACEHOLDER.sub(lambda found: found[0] if found[0] in start else f"\\{found[0]}", prompts[agent])

        return PromptSet({agent: escaped(agent) for agent in self.task.pipeline.names})


def setting(text: str) -> tuple[str, Any]:
    """An optimizer's setting from the command line: NAME=VALUE, where a value that is not JSON is text."""
    name, value = text.split("=", 1)
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value
