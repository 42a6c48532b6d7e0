"""What a search is asked to do."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from mapro_core.data.rows import Row, Splits
from mapro_core.pipeline.graph import Pipeline
from mapro_core.search.clusters import Clusters, clusters_of
from mapro_core.search.fitted_refinements import FittedRefinement

# A larger file adds little to what a search can learn or show, and would eat its budget.
MOST_TRAINING_ROWS = 2000
MOST_VALIDATION_ROWS = 100
MOST_TEST_ROWS = 200


@dataclass(frozen=True)
class CommandOptions:
    """The options that the commands take under the same names.

    `examples` lets a mutation copy training rows into a prompt, and `always_judge` asks the judge in every round.
    A `margin` asks for the lowest cost that loses less than so much of the score.
    """

    method: str = "mapro"
    seed: int = 0
    rounds: int | None = None
    pool_size: int = 5
    patience: int | None = None
    validation_rows: int | None = None
    examples: bool = False
    always_judge: bool = False
    margin: float | None = None


@dataclass(frozen=True)
class Options(CommandOptions):
    """`always_test` scores starting prompts that still stand.

    The switches from `judge` on turn off parts of a method, for ablations.
    """

    mutations: bool = True
    minibatch: int | None = None
    always_test: bool = False
    judge: bool = True
    handoff_effects: bool = True
    demonstrations: bool = True
    upstream_blame: bool = True
    targeted_trials: bool = True
    unrun_rows: bool = True


@dataclass(frozen=True)
class Task:
    """`rollout_calls` is what a rollout is expected to take until some have been measured.

    `models` has the specs of the models to which an agent may move, for each agent that has any.
    """

    pipeline: Pipeline
    splits: Splits
    options: Options
    rollout_calls: int
    probe_calls: int = 1
    refinements: tuple[FittedRefinement, ...] = ()
    models: Mapping[str, tuple[str, ...]] = field(default_factory=dict, hash=False)

    @cached_property
    def test_rows(self) -> tuple[Row, ...]:
        return _distinct(self.splits.test, MOST_TEST_ROWS)

    @cached_property
    def validation_rows(self) -> tuple[Row, ...]:
        return _distinct(self.splits.validation, self.options.validation_rows or MOST_VALIDATION_ROWS)

    @cached_property
    def train_rows(self) -> dict[str, Row]:
        return {row.id: row for row in _distinct(self.splits.train, MOST_TRAINING_ROWS)}

    @cached_property
    def clusters(self) -> Clusters:
        return clusters_of(self.train_rows)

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
        return {name: 1 + len(given) + (fresh if name in self.mutable else 0) for name, given in self.given.items()}


def _distinct(rows: tuple[Row, ...], count: int) -> tuple[Row, ...]:
    """The first so many different rows. A copy has the same cached result, so counting it would overstate a gain."""
    found: dict[str, Row] = {}
    for row in rows:
        if len(found) == count:
            break
        found.setdefault(row.id, row)
    return tuple(found.values())
