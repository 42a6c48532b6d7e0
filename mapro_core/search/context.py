"""What a stage works with: the task, the state so far, the services, and the money."""

import zlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol, TypeVar

import numpy as np

from mapro_core.data.rows import Row, Splits
from mapro_core.execution.rollout import Executor
from mapro_core.models.calls import Client
from mapro_core.models.cost import Bill, Cost, billing
from mapro_core.models.moved_agents import moved
from mapro_core.models.roster import Roster
from mapro_core.search.history import History
from mapro_core.search.prompts.soundness import breakage, erosion
from mapro_core.search.prompts.structure import damage
from mapro_core.search.records import Candidate, PromptSet, Split, Trial
from mapro_core.search.spending import Budget
from mapro_core.search.steering.decisions import Steering
from mapro_core.search.steps import Stage, Step
from mapro_core.search.task import Task

Item = TypeVar("Item")
Result = TypeVar("Result")


class Each(Protocol):
    def __call__(self, work: Callable[[Item], Result], items: Iterable[Item], /) -> Iterable[Result]:
        """Like `map`, in order, and concurrent if it can be."""


@dataclass(frozen=True)
class Services:
    """`client` reaches the advisers. `paid` holds the keys of the requests that earlier steps made.

    `begin` is told each stage as it starts, with its round.
    """

    executor: Executor
    client: Client
    roster: Roster
    each: Each = map
    paid: set[str] = field(default_factory=set)
    begin: Callable[[int, Stage], None] = lambda _round, _stage: None


@dataclass(frozen=True)
class Method:
    """A configuration of the loop. A stage that returns None has nothing to do in this round.

    `least_round` is the cost of the smallest round, and `usual_round` of one that money does not limit.
    `usual_rounds` is how many a run takes that stops by itself, and `cards` the most mutations in one.
    """

    summary: str
    opening: tuple[Stage, ...]
    round: tuple[Stage, ...]
    stages: Mapping[Stage, Callable[["Search"], Step | None]]
    least_round: Callable[[Budget], Cost]
    usual_round: Callable[[Budget], Cost]
    cards: Callable[[Task], int]
    usual_rounds: int | None = None


@dataclass(frozen=True)
class Search:
    """`history` is a draft. The candidates and trials that a stage adds to it are stored with its step."""

    task: Task
    method: Method
    history: History
    steering: Steering
    services: Services
    budget: Budget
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
            name: (current,) if name in pins else self.allowed(history.pools[name]) or (current,)
            for name, current in zip(history.pipeline.names, history.incumbent, strict=True)
        }

    @cached_property
    def editable(self) -> tuple[str, ...]:
        pins = self.steering.pins(self.history)
        return tuple(name for name in self.task.mutable if name not in pins)

    @cached_property
    def champion(self) -> PromptSet:
        return self.steered(self.history.champion)

    def current(self, agent: str) -> Candidate:
        """The agent's candidate in the incumbent."""
        return self.history.candidates[self.history.incumbent[self.task.pipeline.names.index(agent)]]

    def allowed(self, candidates: Iterable[int]) -> tuple[int, ...]:
        return tuple(i for i in dict.fromkeys(candidates) if self.steering.allows(self.history, i))

    def put_forward(self, also: Iterable[int] = ()) -> tuple[int, ...]:
        """The candidates that a person's override or undo keeps in the pools, or whose evidence they made void."""
        history = self.history
        overridden = (i for cell in self.steering.overrides for i in cell)
        to_retry = sorted(history.to_retry - history.held(history.incumbent))
        return self.allowed((*overridden, *sorted(history.returned), *also, *to_retry))

    def steered(self, prompt_set: PromptSet) -> PromptSet:
        """The set with a person's pins in it, and without what they turned down."""
        return tuple(self.bundle(root, parts) for root, parts in self.steering.applied(self.history, prompt_set))

    def bundle(self, root: int, mutations: Iterable[int]) -> int:
        """The candidate that holds as many of these mutations as go together. It is made if there is none."""
        history, wanted = self.history, tuple(sorted(set(mutations)))
        parts = wanted if history.holding(root, wanted) is not None else history.versions(root).combined(wanted)
        if (known := history.holding(root, parts)) is not None:
            return known
        agent = history.candidates[root].agent
        current = self.current(agent).id
        parent = current if history.roots[current] == root else root
        text = history.versions(root).text(parts)
        history.add_candidate(
            Candidate(len(history.candidates), agent, text, "bundle", self.round, parent, parts=parts)
        )
        return len(history.candidates) - 1

    def sound_bundle(self, root: int, held: Collection[int], added: Iterable[int]) -> int:
        """Mutations that each pass the guards may not do so together, so any that would spoil the text is left out."""
        versions, own = self.history.versions(root), self.history.candidates[root].text
        parts = versions.combined(held)
        before = versions.text(parts)
        for mutation in sorted(set(added)):
            if not set(self.history.twins(mutation)).isdisjoint(versions.in_force(parts)):
                continue
            more = versions.combined((*parts, mutation))
            after = versions.text(more)
            harm = breakage(before, after)
            if self.history.candidates[mutation].origin != "person":
                harm = harm or damage(before, after) or erosion(own, versions.kept(parts), versions.kept(more))
            if not harm:
                parts, before = more, after
        return self.bundle(root, parts)

    def with_mutations(self, mutations: Collection[int]) -> PromptSet:
        """The incumbent with these mutations added. One that stands on another whole prompt brings that in."""
        history, prompts = self.history, []
        for name, current in zip(history.pipeline.names, history.incumbent, strict=True):
            own = [m for m in mutations if history.candidates[m].agent == name]
            prompts.append(self._candidate_with(current, own) if own else current)
        return tuple(prompts)

    def _candidate_with(self, current: int, mutations: Sequence[int]) -> int:
        history, first = self.history, mutations[0]
        root = history.roots[first]
        held = history.parts[current] if history.roots[current] == root else ()
        was_made_for_current = history.parts[first][:-1] == held
        if len(mutations) == 1 and (was_made_for_current or self._is_whole_text(first)):
            return first if self.allowed([first]) else self.bundle(*self.steering.surviving(history, first))
        return self.sound_bundle(root, held, (m for m in mutations if history.roots[m] == root))

    def _is_whole_text(self, mutation: int) -> bool:
        """A prompt that a person wrote is tried just as they wrote it. Their rule or edit joins the incumbent."""
        found = self.history.candidates[mutation]
        return any(d.id == found.decision and d.kind == "write" for d in self.steering.decisions)

    def seed(self) -> int:
        return int(self.rng.integers(2**31))

    def roll_out(self, jobs: Iterable[tuple[PromptSet, Row]], split: Split = "train") -> None:
        """Run each set on its row, unless the history holds a score for that. An unscored row is tried again."""

        def run(job: tuple[PromptSet, Row]) -> Trial:
            with moved(self.history.models(job[0])), billing(Bill()) as bill:
                trial = Trial(job[0], split, self.services.executor.rollout(self.history.prompts(job[0]), job[1]))
            if not self.task.models:
                return trial
            return replace(trial, dollars=bill.of_roles(["agent"]).dollars, seconds=bill.seconds("agent"))

        new = {(prompts, row.id): (prompts, row) for prompts, row in jobs if self.score(prompts, row.id, split) is None}
        for trial in list(self.services.each(run, new.values())):
            self.history.add_trial(trial)

    def score(self, prompts: PromptSet, row: str, split: Split = "train") -> float | None:
        trial = self.history.results.get((split, prompts), {}).get(row)
        return trial.rollout.score if trial else None

    def training_only(self) -> "Search":
        """What a stage that calls advisers is handed: no held-out row is anywhere in it."""
        self.history.forget_held_out()
        return replace(self, task=replace(self.task, splits=Splits(self.task.splits.train, (), ())))
