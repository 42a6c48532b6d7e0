"""What a person has decided about a run, and what that means for each candidate."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from mapro_core.search.history import History
from mapro_core.search.records import PROPOSED, PromptSet

Review = Literal["all", "adopted", "none"]
Status = Literal["accepted", "pending", "vetoed", "edited", "stopped"]
DecisionKind = Literal["accept", "edit", "veto", "pin", "ban", "write", "override", "blame"]


@dataclass(frozen=True)
class Decision:
    """One act of a person. To undo it, leave it out of the steering.

    accept, pin, ban: `candidate`. veto: `candidate`, with the reason in `text`; a veto of an adopted mutation rolls it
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
    """The review mode and the standing decisions, oldest first. `finish` skips to the final checks.

    A veto or a ban is about what a mutation changes, so it holds for every mutation of the same wording.
    """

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

    @cached_property
    def vetoes(self) -> tuple[Decision, ...]:
        return tuple(d for d in self.verdicts.values() if d.kind == "veto")

    def status(self, history: History, candidate: int) -> Status:
        """How this one mutation stands, whatever became of those before it."""
        found = history.candidates[candidate]
        if found.stopped:
            return "stopped"
        if found.decision is not None and found.decision not in self.ids:
            return "vetoed"
        if _is_among(history, candidate, (veto.candidate for veto in self.vetoes)):
            return "vetoed"
        if verdict := self.verdicts.get(candidate):
            return "accepted" if verdict.kind == "accept" else "edited"
        return "pending" if found.origin in PROPOSED and candidate not in history.accepted else "accepted"

    def permits(self, history: History, mutation: int) -> bool:
        """Whether a prompt may hold the mutation."""
        standing = self.status(history, mutation) in ("accepted", "pending")
        return standing and not _is_among(history, mutation, self._banned_changes(history))

    def allows(self, history: History, candidate: int) -> bool:
        """Whether the candidate is neither banned nor holds a mutation that was turned down."""
        if not self.decisions and not history.written:
            return not history.candidates[candidate].stopped
        is_banned = candidate in self.banned or history.roots[candidate] in self.banned
        return not is_banned and all(self.permits(history, mutation) for mutation in history.parts[candidate])

    def undecided(self, history: History, candidates: tuple[int, ...]) -> tuple[int, ...]:
        """The pending mutations that the allowed ones among these candidates hold."""
        held = dict.fromkeys(m for i in candidates if self.allows(history, i) for m in history.parts[i])
        return tuple(m for m in held if m not in history.accepted and self.status(history, m) == "pending")

    def waiting(self, history: History) -> tuple[int, ...]:
        """The mutations that a person must decide before the search can go on."""
        if self.review == "none" or history.finished:
            return ()
        standing = (*history.incumbent, *history.champion)
        if history.stopped or self.finish:
            return self.undecided(history, standing)
        pooled = tuple(i for pool in history.pools.values() for i in pool) if self.review == "all" else ()
        return self.undecided(history, (*pooled, *history.asks, *standing))

    def pins(self, history: History) -> dict[str, int]:
        pinned = (d.candidate for d in self.decisions if d.kind == "pin" and self.allows(history, d.candidate))
        return {history.candidates[i].agent: i for i in pinned}

    def applied(self, history: History, prompt_set: PromptSet) -> list[tuple[int, tuple[int, ...]]]:
        """Each agent's whole prompt and mutations once its pin is in, and what was turned down is out."""
        pins, applied = self.pins(history), []
        for name, given, start in zip(history.pipeline.names, prompt_set, history.start, strict=True):
            candidate = pins.get(name, given)
            root, parts = history.roots[candidate], history.parts[candidate]
            if root in self.banned:
                root, parts = start, ()
            elif not self.allows(history, candidate):
                parts = history.weave(root).combined(m for m in parts if self.permits(history, m))
            applied.append((root, parts))
        return _without_lone_halves(history, applied, history.held(pins.values()))

    def prompts(self, history: History, prompt_set: PromptSet) -> dict[str, str]:
        """The set's texts with the decisions applied."""

        def text(root: int, parts: tuple[int, ...]) -> str:
            known = history.holding(root, parts)
            return history.weave(root).text(parts) if known is None else history.candidates[known].text

        applied = zip(history.pipeline.names, self.applied(history, prompt_set), strict=True)
        return {name: text(root, parts) for name, (root, parts) in applied}

    def _banned_changes(self, history: History) -> Iterable[int]:
        """What each banned candidate adds to its parent."""
        for candidate in self.banned:
            if (parent := history.candidates[candidate].parent) is not None:
                yield from set(history.parts[candidate]) - set(history.parts[parent])


def _without_lone_halves(
    history: History, prompts: list[tuple[int, tuple[int, ...]]], pinned: Collection[int]
) -> list[tuple[int, tuple[int, ...]]]:
    """Half of a pair does harm by itself, so it goes when the other half has gone."""
    pairs = {m: history.candidates[m].pair for _, parts in prompts for m in parts}
    halves = Counter(pairs.values())
    lone = {m for m, pair in pairs.items() if pair is not None and halves[pair] == 1 and m not in pinned}
    if not lone:
        return prompts
    rest = [(root, history.weave(root).combined(set(parts) - lone)) for root, parts in prompts]
    return _without_lone_halves(history, rest, pinned)


def _is_among(history: History, mutation: int, others: Iterable[int]) -> bool:
    """By its wording, or as the other half of a pair."""
    change: Hashable = history.changes[mutation]
    pair = history.candidates[mutation].pair
    return any(
        history.changes[other] == change or (pair is not None and history.candidates[other].pair == pair)
        for other in others
    )
