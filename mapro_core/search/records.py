"""The values that a search produces. They are stored, so a new field needs a default."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from mapro_core.execution.rollout import Rollout
from mapro_core.search.prompts.replacements import Replacement

PromptSet = tuple[int, ...]
"""One candidate id per agent, in the order of `Pipeline.names`."""

Pools = Mapping[str, tuple[int, ...]]
Corrections = Mapping[str, str | None]
"""By training row, the answer that a person gave it, as JSON, or None if they set it aside."""

Scores = tuple[float | None, ...]
Split = Literal["train", "validation", "test"]
Origin = Literal["start", "given", "mutator", "rows", "knowledge", "person", "bundle", "models"]
MutationKind = Literal[
    "rule", "pair", "recast", "examples", "tidy", "refinement", "written", "edit", "variant", "sentence", "model"
]
"""`paper` and the baselines make an edit or a variant. A sentence is an edit of store format 1."""

PROPOSED: tuple[Origin, ...] = ("mutator", "rows", "knowledge", "models")
"""The origins of the mutations that a person may be asked about."""


@dataclass(frozen=True)
class Mutation:
    """One change that a person can decide on: replacements in the text of its candidate's parent.

    A move has none, and names the `model` that is to play the agent.
    """

    kind: MutationKind
    replacements: tuple[Replacement, ...] = ()
    model: str | None = None

    @property
    def old(self) -> str:
        return "\n".join(filter(None, (replacement.old.strip() for replacement in self.replacements)))

    @property
    def new(self) -> str:
        return "\n".join(filter(None, (replacement.new.strip() for replacement in self.replacements)))


@dataclass(frozen=True)
class Candidate:
    """One prompt for an agent: a whole prompt, its parent with one more mutation (`edit`), or a bundle of `parts`.

    A mutation goes by the id of the candidate that brought it in. The halves of a pair share `pair`, the id of the
    first. `stopped` is a guard's reason, and `decision` is the one by which a person wrote it. `lesson` is the
    mutator's name for what the mutation teaches, and `general` says that any task could use it.
    """

    id: int
    agent: str
    text: str
    origin: Origin
    round: int = 0
    parent: int | None = None
    edit: Mutation | None = None
    why: str = ""
    blame: int | None = None
    refinement: str | None = None
    stopped: str | None = None
    decision: int | None = None
    fault: int | None = None
    pair: int | None = None
    parts: tuple[int, ...] = ()
    faults: tuple[int, ...] = ()
    lesson: str = ""
    general: bool = False

    @property
    def is_move(self) -> bool:
        return self.edit is not None and self.edit.model is not None

    @property
    def answers(self) -> tuple[int, ...]:
        """Its one `fault`, or the several `faults` of a recast."""
        return self.faults if self.fault is None else (self.fault,)


@dataclass(frozen=True)
class Trial:
    """One rollout of a prompt set in a search. A `rerun` is a second on the same row, to see if replies vary.

    A search among models notes the agents' `dollars` and `seconds`. The time is only for show: no step depends on it.
    """

    prompts: PromptSet
    split: Split
    rollout: Rollout
    rerun: bool = False
    dollars: float | None = None
    seconds: float | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Fault:
    """One kind of failure, the training rows that show it, and the agent with which it starts.

    `accuser` is the downstream agent that it misleads. `share` is the part of all rows that it is thought to spoil.
    `round` is the latest in which it was found, and `decision` the one by which a person stated it.
    """

    id: int
    text: str
    agent: str
    rows: tuple[str, ...]
    round: int
    share: float = 0.0
    accuser: str | None = None
    decision: int | None = None


@dataclass(frozen=True)
class Evidence:
    """How a mutation did on failing rows that it was meant for, and on passing rows that it might break.

    `aim` is all the rows on which it should act, and `share` the part of all rows that they stand for.
    `unexplained` rows broke when it ran together with others, and were not traced to any one of them.
    """

    worked: bool
    failing: tuple[str, ...]
    fixed: tuple[str, ...]
    passing: tuple[str, ...] = ()
    broken: tuple[str, ...] = ()
    unexplained: tuple[str, ...] = ()
    aim: tuple[str, ...] = ()
    share: float = 0.0

    @property
    def counts(self) -> str:
        fixes = [f"fixes {len(self.fixed)} of {len(self.failing)}"] if self.failing else []
        breaks = [f"breaks {len(self.broken)} of {len(self.passing)}"] if self.passing else []
        return ", ".join([*fixes, *breaks]) or "could not be tried"

    def __str__(self) -> str:
        if not self.unexplained:
            return self.counts
        rows = "1 more row" if len(self.unexplained) == 1 else f"{len(self.unexplained)} more rows"
        return f"{self.counts} ({rows} broke in a trial of several mutations, cause unknown)"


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
    """A demonstration: a prompt, and what it wrote on an input where that is known."""

    input: str
    output: str
    prompt: str = ""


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
    fault: int | None = None


@dataclass(frozen=True)
class Tables:
    """A value per candidate of each pool, and a matrix per entry of `Pipeline.handoffs`. None is unscored."""

    nodes: Mapping[str, Scores]
    handoffs: tuple[tuple[Scores, ...], ...]


@dataclass(frozen=True)
class Constraints:
    """What a person's decisions did to one selection: rewards by cell, and candidates that had to win or could not."""

    overrides: tuple[tuple[tuple[int, ...], float], ...] = ()
    pinned: tuple[int, ...] = ()
    excluded: tuple[int, ...] = ()


@dataclass(frozen=True)
class Selection:
    """The rewards of one round, and the set that max-product chose from `combined`.

    A method that measures nothing has only `judged` and `combined`. `spread` and `measured_spread` are the
    standard deviations, in score, of the effects behind `combined` and `measured`. `trust` is the learned
    correlation between the judge's opinion of an edit and its effect. `gain` is predicted over the starting
    prompts, and `progress` is the gain that this round made or, with fixed pools, that is still to be had.
    `deferred` mutations could not be chosen, since there was no room to ask a person about them.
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
    constraints: Constraints | None = None
    deferred: tuple[int, ...] = ()


@dataclass(frozen=True)
class Check:
    """A challenger against the champion, on the same validation rows.

    After "kept" the search goes on from the challenger, and after "lost" from the champion.
    """

    challenger: PromptSet
    rows: int
    before: float | None
    after: float | None
    outcome: Literal["promoted", "kept", "lost", "open"]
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
