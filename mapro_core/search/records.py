"""What a step of the loop can produce. These values are stored, so a new field needs a default."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from mapro_core.execution.rollout import Rollout

PromptSet = tuple[int, ...]
"""One candidate id per agent, in the order of `Pipeline.names`."""

Pools = Mapping[str, tuple[int, ...]]
Scores = tuple[float | None, ...]
Split = Literal["train", "validation", "test"]
EditKind = Literal["add", "replace", "delete", "reorder", "rewrite"]
Origin = Literal["start", "given", "mutator", "knowledge", "person"]
Stage = Literal["score", "try", "select", "evaluate", "blame", "mutate", "review", "check", "stop", "test"]


@dataclass(frozen=True)
class Edit:
    """Append `new`, replace `old` with `new`, delete `old`, move `old` before `new` (or last), or rewrite all."""

    kind: EditKind
    old: str = ""
    new: str = ""


@dataclass(frozen=True)
class Candidate:
    """One prompt for an agent. `stopped` is a guard's reason; `decision` is the one by which a person wrote it."""

    id: int
    agent: str
    text: str
    origin: Origin
    round: int = 0
    parent: int | None = None
    edit: Edit | None = None
    why: str = ""
    blame: int | None = None
    refinement: str | None = None
    stopped: str | None = None
    decision: int | None = None


@dataclass(frozen=True)
class Trial:
    prompts: PromptSet
    split: Split
    rollout: Rollout


@dataclass(frozen=True)
class Estimate:
    mean: float
    sd: float


@dataclass(frozen=True)
class PoolJudgement:
    """The judge's node scores (4) for what each candidate wrote on one probe input."""

    agent: str
    pool: tuple[int, ...]
    row: str
    input: str
    outputs: tuple[str | None, ...]
    scores: Scores
    reasons: tuple[str, ...]


@dataclass(frozen=True)
class HandoffJudgement:
    """The judge's hand-off scores (5): a row of scores and a reason per upstream candidate."""

    source: str
    target: str
    source_pool: tuple[int, ...]
    target_pool: tuple[int, ...]
    scores: tuple[Scores, ...]
    reasons: tuple[str, ...]


@dataclass(frozen=True)
class Example:
    input: str
    output: str


@dataclass(frozen=True)
class Demonstrations:
    good: tuple[Example, ...] = ()
    bad: tuple[Example, ...] = ()


@dataclass(frozen=True)
class Blame:
    """What `accuser` holds against `agent`; with no accuser it is the metric's global feedback or a person's blame.

    `trial` indexes `History.trials`, and `id` indexes `History.blames`.
    """

    id: int
    agent: str
    accuser: str | None
    text: str
    trial: int | None
    round: int
    decision: int | None = None


@dataclass(frozen=True)
class Tables:
    """A value per candidate of each pool, and a matrix per entry of `Pipeline.handoffs`. None is unscored."""

    nodes: Mapping[str, Scores]
    handoffs: tuple[tuple[Scores, ...], ...]


@dataclass(frozen=True)
class Selection:
    """The rewards of one round, and the set that max-product chose from `combined`.

    A method that measures nothing has only `judged` and `combined`. `spread` and `measured_spread` are the
    standard deviations, in score, of the effects behind `combined` and `measured`. `trust` is the learned
    correlation between the judge's opinion of an edit and its effect. `gain` is predicted over the starting
    prompts, and `progress` is the gain that this round made or, with fixed pools, that is still to be had.
    """

    pools: Pools
    judged: Tables
    combined: Tables
    chosen: PromptSet
    judged_score: float | None = None
    measured: Tables | None = None
    spread: Tables | None = None
    measured_spread: Tables | None = None
    predicted: Estimate | None = None
    gain: Estimate | None = None
    trust: Estimate | None = None
    progress: float | None = None


@dataclass(frozen=True)
class Check:
    """A challenger against the champion, on the same validation rows."""

    challenger: PromptSet
    rows: int
    before: float | None
    after: float | None
    outcome: Literal["promoted", "kept", "open"]
    probability: float | None = None


@dataclass(frozen=True)
class Comparison:
    """The starting prompts against `prompts` on held-out rows, with a paired 95% interval for the difference."""

    prompts: PromptSet
    rows: int
    unscored: int
    before: float
    after: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Step:
    """One stored stage of a round. A field left at its default changes nothing.

    `accepted` lists the mutations let through because nobody was reviewing, and `asks` those that wait for a
    person before they are adopted. `calls` (distinct requests), `sent` (attempts) and `cost` are running totals.
    """

    round: int
    stage: Stage
    candidates: tuple[Candidate, ...] = ()
    pools: Pools | None = None
    trials: tuple[Trial, ...] = ()
    judgements: tuple[PoolJudgement, ...] = ()
    handoff_judgements: tuple[HandoffJudgement, ...] = ()
    opinions: Mapping[int, Estimate] = field(default_factory=dict)
    effects: Mapping[int, Estimate] = field(default_factory=dict)
    selection: Selection | None = None
    incumbent: PromptSet | None = None
    demonstrations: Mapping[str, Demonstrations] = field(default_factory=dict)
    blames: tuple[Blame, ...] = ()
    strategies: tuple[str, ...] = ()
    accepted: tuple[int, ...] = ()
    asks: tuple[int, ...] = ()
    check: Check | None = None
    stopped: str | None = None
    test: Comparison | None = None
    calls: int = 0
    sent: int = 0
    cost: float = 0.0
