"""What a search is asked to do."""

from dataclasses import dataclass
from functools import cached_property

from mapro_core.data.rows import Row, Splits
from mapro_core.pipeline.graph import Pipeline
from mapro_core.search.records import Estimate

TEST_SHARE = 0.3
MOST_VALIDATION_ROWS = 100


@dataclass(frozen=True)
class Refinement:
    """An approved lesson, and the agents it fits. `prior` is its effect on the score in earlier runs."""

    id: str
    text: str
    agents: tuple[str, ...]
    avoid: bool = False
    prior: Estimate | None = None


@dataclass(frozen=True)
class Options:
    """`judge`, `handoff_effects` and `demonstrations` switch off parts of a method, for ablations."""

    method: str = "mapro"
    seed: int = 0
    rounds: int | None = None
    mutations: bool = True
    pool_size: int = 5
    judge: bool = True
    handoff_effects: bool = True
    demonstrations: bool = True
    patience: int | None = None
    validation_rows: int | None = None
    minibatch: int | None = None


@dataclass(frozen=True)
class Task:
    """`budget` is the cap in calls at the start, which sizes the batches; `rollout_calls` is a rollout's most."""

    pipeline: Pipeline
    splits: Splits
    options: Options
    budget: int
    rollout_calls: int
    probe_calls: int = 1
    refinements: tuple[Refinement, ...] = ()

    @cached_property
    def test_rows(self) -> tuple[Row, ...]:
        """As many as suit the budget, so that a large file does not eat it."""
        return _distinct(self.splits.test, max(4, int(TEST_SHARE * self.budget / (2 * self.rollout_calls))))

    @cached_property
    def validation_rows(self) -> tuple[Row, ...]:
        return _distinct(self.splits.validation, self.options.validation_rows or MOST_VALIDATION_ROWS)

    @cached_property
    def train_rows(self) -> dict[str, Row]:
        return {row.id: row for row in _distinct(self.splits.train, max(30, self.budget // (4 * self.rollout_calls)))}

    @cached_property
    def mutable(self) -> tuple[str, ...]:
        """The agents whose prompts may be edited."""
        free = (agent.name for agent in self.pipeline.agents if agent.prompt.strip() and not agent.locked)
        return tuple(free) if self.options.mutations else ()

    @cached_property
    def given(self) -> dict[str, tuple[str, ...]]:
        """The other prompts that the pipeline file offers for each agent."""
        return {
            agent.name: () if agent.locked else tuple(dict.fromkeys(c for c in agent.candidates if c != agent.prompt))
            for agent in self.pipeline.agents
        }

    def pool_sizes(self, fresh: int) -> dict[str, int]:
        """The pools of a first round with so many mutations an agent."""
        return {name: 1 + len(given) + fresh * (name in self.mutable) for name, given in self.given.items()}


def _distinct(rows: tuple[Row, ...], count: int) -> tuple[Row, ...]:
    """The first so many different rows. A copy has the same cached result, so counting it would overstate a gain."""
    found: dict[str, Row] = {}
    for row in rows:
        if len(found) == count:
            break
        found.setdefault(row.id, row)
    return tuple(found.values())
