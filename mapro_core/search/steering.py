"""What a person has decided about a run, and what that means for each candidate."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from mapro_core.search.history import History
from mapro_core.search.records import PromptSet

Review = Literal["all", "adopted", "none"]
Status = Literal["accepted", "pending", "vetoed", "edited", "stopped"]
DecisionKind = Literal["accept", "edit", "veto", "pin", "ban", "write", "override", "blame"]


@dataclass(frozen=True)
class Decision:
    """One act of a person. To undo it, leave it out of the steering.

    accept, pin, ban: `candidate`. veto: `candidate`, with the reason in `text`; a veto of an adopted edit rolls it
    back. edit: `candidate`, with the whole new prompt in `text`. write: a new prompt `text` that descends from
    `candidate`. override: `value` is the reward of `candidate`, or of its hand-off to `other`. blame: `text`
    against the agent of `candidate`, and `other` may index a trial.
    """

    kind: DecisionKind
    candidate: int
    text: str = ""
    other: int | None = None
    value: float | None = None
    id: int = 0


@dataclass(frozen=True)
class Steering:
    """The review mode and the standing decisions, oldest first. `finish` skips to the final checks."""

    review: Review = "none"
    decisions: tuple[Decision, ...] = ()
    finish: bool = False

    @cached_property
    def verdicts(self) -> dict[int, Decision]:
        return {d.candidate: d for d in self.decisions if d.kind in ("accept", "edit", "veto")}

    @cached_property
    def ids(self) -> frozenset[int]:
        return frozenset(d.id for d in self.decisions)

    @cached_property
    def banned(self) -> frozenset[int]:
        return frozenset(d.candidate for d in self.decisions if d.kind == "ban")

    def status(self, history: History, candidate: int) -> Status:
        """How this one edit stands, whatever became of its ancestors."""
        found = history.candidates[candidate]
        if found.stopped:
            return "stopped"
        if found.decision is not None and found.decision not in self.ids:
            return "vetoed"
        if verdict := self.verdicts.get(candidate):
            return "accepted" if verdict.kind == "accept" else "edited" if verdict.kind == "edit" else "vetoed"
        proposed = found.origin in ("mutator", "knowledge")
        return "pending" if proposed and candidate not in history.accepted else "accepted"

    def allows(self, history: History, candidate: int) -> bool:
        """Whether the candidate is neither banned nor holds an edit that was turned down."""
        if not self.decisions and not history.written:
            return not history.candidates[candidate].stopped
        lineage = history.lineages[candidate]
        return candidate not in self.banned and all(self.status(history, e) in ("accepted", "pending") for e in lineage)

    def undecided(self, history: History, candidates: tuple[int, ...]) -> tuple[int, ...]:
        """The pending edits that the allowed ones among these candidates hold."""
        edits = dict.fromkeys(e for i in candidates if self.allows(history, i) for e in history.lineages[i])
        return tuple(e for e in edits if e not in history.accepted and self.status(history, e) == "pending")

    def waiting(self, history: History) -> tuple[int, ...]:
        """The mutations that a person must decide before the search can go on."""
        if self.review == "none" or history.finished:
            return ()
        standing = (*history.incumbent, *history.champion)
        if history.stopped or self.finish or not history.steps:
            return self.undecided(history, standing)
        pooled = tuple(i for pool in history.pools.values() for i in pool) if self.review == "all" else ()
        return self.undecided(history, (*pooled, *history.steps[-1].asks, *standing))

    def pins(self, history: History) -> dict[str, int]:
        pinned = (d.candidate for d in self.decisions if d.kind == "pin" and self.allows(history, d.candidate))
        return {history.candidates[i].agent: i for i in pinned}

    def rolled_back(self, history: History, prompt_set: PromptSet) -> PromptSet:
        """The set with each candidate that is no longer allowed replaced by its nearest allowed ancestor."""
        return tuple(
            next((e for e in reversed(history.lineages[i]) if self.allows(history, e)), start)
            for i, start in zip(prompt_set, history.start, strict=True)
        )
