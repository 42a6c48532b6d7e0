"""What a stage works with: the task, the state so far, the services, and the calls it may spend."""

import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mapro_core.data.rows import Row
from mapro_core.search.history import History
from mapro_core.search.lab import Lab
from mapro_core.search.records import PromptSet, Split, Stage, Step, Trial
from mapro_core.search.steering import Steering
from mapro_core.search.task import Task


@dataclass(frozen=True)
class Method:
    """A configuration of the loop. A stage that returns None has nothing to do in this round.

    `round_calls` is the most that a round with so many new candidates an agent costs, validation aside.
    `validation_share` is the part of the budget that one validation pass of one prompt set may take.
    """

    summary: str
    opening: tuple[Stage, ...]
    round: tuple[Stage, ...]
    stages: Mapping[Stage, Callable[["Search"], Step | None]]
    stalled: Callable[["Search"], str | None]
    round_calls: Callable[[Task, int], int]
    cards: Callable[[Task], int]
    validation_share: float
    least_validation_rows: int

    def validation_rows(self, task: Task) -> tuple[Row, ...]:
        suited = max(self.least_validation_rows, int(self.validation_share * task.budget / task.rollout_calls))
        return task.validation_rows[: task.options.validation_rows or suited]


@dataclass(frozen=True)
class Search:
    task: Task
    method: Method
    history: History
    steering: Steering
    lab: Lab
    calls_left: int
    round: int
    stage: Stage

    @cached_property
    def rng(self) -> np.random.Generator:
        """The same for the same stage of the same round, so that a resumed step repeats itself."""
        return np.random.default_rng([self.task.options.seed % 2**32, self.round, zlib.crc32(self.stage.encode())])

    @cached_property
    def pools(self) -> dict[str, tuple[int, ...]]:
        """The candidates that may be run: a pinned one alone, and none that a person turned down."""
        history, pins = self.history, self.steering.pins(self.history)
        return {
            name: (pins[name],) if name in pins else self.allowed(history.pools[name]) or (current,)
            for name, current in zip(history.pipeline.names, history.incumbent, strict=True)
        }

    @cached_property
    def champion(self) -> PromptSet:
        return self.steering.rolled_back(self.history, self.history.champion)

    @cached_property
    def validation_rows(self) -> tuple[Row, ...]:
        return self.method.validation_rows(self.task)

    @cached_property
    def check_calls(self) -> int:
        """What is left once the test is paid for."""
        return self.calls_left - 2 * len(self.task.test_rows) * self.task.rollout_calls

    @cached_property
    def spare(self) -> int:
        """What is left once the test and a last validation are paid for."""
        known = len(self.history.results.get(("validation", self.champion), ()))
        rows = len(self.validation_rows)
        return self.check_calls - (rows + max(0, rows - known)) * self.task.rollout_calls

    def allowed(self, candidates: Iterable[int]) -> tuple[int, ...]:
        return tuple(i for i in dict.fromkeys(candidates) if self.steering.allows(self.history, i))

    def seed(self) -> int:
        return int(self.rng.integers(2**31))

    def roll_out(self, jobs: Iterable[tuple[PromptSet, Row]], split: Split = "train") -> tuple[Trial, ...]:
        """Run each set on its row, unless the history already holds that rollout."""

        def run(job: tuple[PromptSet, Row]) -> Trial:
            return Trial(job[0], split, self.lab.executor.rollout(self.history.prompts(job[0]), job[1]))

        new = {(s, row.id): (s, row) for s, row in jobs if row.id not in self.history.results.get((split, s), ())}
        return tuple(self.lab.each(run, new.values()))

    def step(self, **results: Any) -> Step:
        return Step(self.round, self.stage, **results)
