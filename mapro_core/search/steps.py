"""The event that each stage returns. Events are stored, so a new field needs a default."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from mapro_core.models.cost import Cost
from mapro_core.search.records import (
    Blame,
    Candidate,
    Check,
    Comparison,
    Corrections,
    Demonstrations,
    Estimate,
    Evidence,
    Fault,
    HandoffJudgement,
    PoolJudgement,
    Pools,
    PromptSet,
    Selection,
    Trial,
)

Stage = Literal["survey", "blame", "mutate", "try", "score", "review", "select", "check", "stop", "test"]


@dataclass(frozen=True, kw_only=True)
class Event:
    """What every step holds. The loop fills these in, so a stage leaves them out.

    `candidates` and `trials` are those that the step added, and `advice` is what its calls to advisers cost. The rest
    are running totals: `calls` in distinct requests, `sent` in attempts and `cost` in dollars paid. `worth` counts
    cached replies too, and is what the search plans by. `corrections` are those under which the step ran. A step that
    was done `at_once`, on a person's request, is outside the order of its round. `advisers` has for each role that was
    asked why every call to it failed, or nothing if it answered.
    """

    round: int = 0
    candidates: tuple[Candidate, ...] = ()
    trials: tuple[Trial, ...] = ()
    advice: Cost = field(default_factory=Cost)
    calls: int = 0
    sent: int = 0
    cost: float = 0.0
    worth: Cost = field(default_factory=Cost)
    corrections: Corrections = field(default_factory=dict)
    at_once: bool = False
    advisers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Surveyed(Event):
    """One that went `by_cluster` favoured rare kinds of row, so its mean is not the score."""

    stage: Literal["survey"] = "survey"
    demonstrations: Mapping[str, Demonstrations] = field(default_factory=dict)
    by_cluster: bool = False


@dataclass(frozen=True, kw_only=True)
class Blamed(Event):
    """`shown` are the failing rows that were examined, and `read` the rows that the blamer read unrun.

    `doubted` are rows whose right answer looks wrong to it, and `confused` the agents that break rules which their
    prompts state. `trouble` says why its replies were of no use.
    """

    stage: Literal["blame"] = "blame"
    faults: tuple[Fault, ...] = ()
    blames: tuple[Blame, ...] = ()
    shown: tuple[str, ...] = ()
    read: tuple[str, ...] = ()
    doubted: tuple[str, ...] = ()
    confused: tuple[str, ...] = ()
    trouble: str | None = None
    demonstrations: Mapping[str, Demonstrations] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Mutated(Event):
    """`accepted` lists the mutations let through because nobody was reviewing, and `shown` the rows behind them.

    `faults` are those that the knowledge base's rules point to in the training rows.
    """

    stage: Literal["mutate"] = "mutate"
    pools: Pools | None = None
    accepted: tuple[int, ...] = ()
    shown: tuple[str, ...] = ()
    strategies: tuple[str, ...] = ()
    faults: tuple[Fault, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Tried(Event):
    """`faults` are those that turned out to have other rows than was thought."""

    stage: Literal["try"] = "try"
    evidence: Mapping[int, Evidence] = field(default_factory=dict)
    effects: Mapping[int, Estimate] = field(default_factory=dict)
    faults: tuple[Fault, ...] = ()
    pools: Pools | None = None
    demonstrations: Mapping[str, Demonstrations] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Scored(Event):
    stage: Literal["score"] = "score"
    judgements: tuple[PoolJudgement, ...] = ()
    handoff_judgements: tuple[HandoffJudgement, ...] = ()
    opinions: Mapping[int, Estimate] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Reviewed(Event):
    """A person's decisions, taken into the history.

    Where they changed, `displaced` has for each the candidates that compete again if it is undone, and `chosen` is
    what the latest selection now chooses. `returned` are the candidates of those that were undone.
    """

    stage: Literal["review"] = "review"
    pools: Pools | None = None
    accepted: tuple[int, ...] = ()
    incumbent: PromptSet | None = None
    faults: tuple[Fault, ...] = ()
    blames: tuple[Blame, ...] = ()
    opinions: Mapping[int, Estimate] = field(default_factory=dict)
    displaced: Mapping[int, tuple[int, ...]] | None = None
    returned: tuple[int, ...] = ()
    chosen: PromptSet | None = None


@dataclass(frozen=True, kw_only=True)
class Selected(Event):
    """`asks` lists the mutations that wait for a person. Until they are decided there is no new `incumbent`."""

    stage: Literal["select"] = "select"
    selection: Selection
    incumbent: PromptSet | None = None
    asks: tuple[int, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Checked(Event):
    stage: Literal["check"] = "check"
    check: Check


@dataclass(frozen=True, kw_only=True)
class Stopped(Event):
    stage: Literal["stop"] = "stop"
    stopped: str
    effects: Mapping[int, Estimate] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Tested(Event):
    """There is no `test` where the champion is the starting prompts, or no test row could be scored."""

    stage: Literal["test"] = "test"
    test: Comparison | None = None


Step = Surveyed | Blamed | Mutated | Tried | Scored | Reviewed | Selected | Checked | Stopped | Tested
