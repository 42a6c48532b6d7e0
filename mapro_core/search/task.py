"""What a search is asked to do."""

from dataclasses import dataclass

from mapro_core.data.rows import Splits
from mapro_core.pipeline.graph import Pipeline
from mapro_core.search.records import Estimate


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
