"""What a person has decided about a run, and what that means for each candidate.

A decision is about content, so it holds for every mutation that makes the same change.
"""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal
from weakref import WeakKeyDictionary

from mapro_core.search.history import History
from mapro_core.search.records import PROPOSED, Corrections, Mutation, PromptSet
from mapro_core.search.steering.refusals import Refusal, own_changes, refusal_of

Review = Literal["all", "adopted", "none"]
Status = Literal["accepted", "pending", "vetoed", "edited", "stopped"]
Acceptor = Literal["person", "author", "pin", "nobody"]
DecisionKind = Literal[
    "accept", "edit", "veto", "pin", "ban", "write", "override", "blame", "rule", "correct", "aside", "avoid"
]
Prompt = tuple[int, tuple[int, ...]]
"""A whole prompt, and the mutations of it that are held."""


@dataclass(frozen=True)
class Decision:
    """What a person decided. To undo it, leave it out of the steering.

    accept, pin, ban: `candidate`.
    veto: `candidate`, with the reason in `text`. A veto of an adopted mutation rolls it back.
    edit: `candidate`, with the whole new prompt in `text`.
    write: a new prompt `text` that descends from `candidate`.
    override: `value` is the reward of `candidate`, or of its hand-off to `other`.
    blame, rule: a fault or a rule in `text`, for the agent of `candidate`. `other` may index a trial that shows it.
    correct, aside: the training `row` gets the answer that `text` holds as JSON, or is left out.
    avoid: a veto that a branch inherits, of a `change` to the agent of `candidate` that the branch has not seen.

    The store sets `id`, `act`, which decisions made together share, and `steps`, how many the run had by then.
    """

    kind: DecisionKind
    candidate: int
    text: str = ""
    other: int | None = None
    value: float | None = None
    id: int = 0
    row: str | None = None
    change: Mutation | None = None
    act: int = field(default=0, compare=False)
    steps: int | None = field(default=None, compare=False)

    @property
    def cell(self) -> tuple[int, ...]:
        """Of an override: one candidate, or the two of a hand-off."""
        return (self.candidate,) if self.other is None else (self.candidate, self.other)


@dataclass(frozen=True)
class Steering:
    """The review mode and the standing decisions, oldest first.

    `finish` skips to the final checks, and `inherited` counts the steps that a branch took over from its parent.
    """

    review: Review = "none"
    decisions: tuple[Decision, ...] = ()
    finish: bool = False
    inherited: int = 0

    @cached_property
    def verdicts(self) -> dict[int, Decision]:
        return {d.candidate: d for d in self.decisions if d.kind in ("accept", "edit", "veto")}

    @cached_property
    def ids(self) -> frozenset[int]:
        """Of the decisions in force. A later verdict on the same mutation replaces an earlier one."""
        replaced = (d for d in self.decisions if d.kind in ("accept", "edit", "veto"))
        return frozenset(d.id for d in self.decisions) - {d.id for d in replaced if self.verdicts[d.candidate] is not d}

    @cached_property
    def banned(self) -> frozenset[int]:
        return frozenset(d.candidate for d in self.decisions if d.kind == "ban")

    @cached_property
    def vetoes(self) -> tuple[Decision, ...]:
        return tuple(d for d in self.verdicts.values() if d.kind == "veto")

    @cached_property
    def overrides(self) -> dict[tuple[int, ...], float]:
        return {d.cell: d.value for d in self.decisions if d.kind == "override" and d.value is not None}

    @cached_property
    def corrections(self) -> dict[str, Decision]:
        """By training row, the latest decision that corrects it or sets it aside."""
        return {d.row: d for d in self.decisions if d.row is not None}

    @cached_property
    def answers(self) -> Corrections:
        return {row: d.text if d.kind == "correct" else None for row, d in self.corrections.items()}

    def refusals(self, history: History) -> list[tuple[Refusal, Decision]]:
        """Each change that was turned down, and the decision by which it was."""
        if history not in self._refusals:
            bans = (d for d in self.decisions if d.kind == "ban")
            found = [
                (refusal_of(history, m), d) for d in (*self.vetoes, *bans) for m in own_changes(history, d.candidate)
            ]
            inherited = ((history.candidates[d.candidate], d.change, d) for d in self.decisions if d.change)
            self._refusals[history] = found + [(Refusal(c.agent, change, c.text), d) for c, change, d in inherited]
        return self._refusals[history]

    def refused_by(self, history: History, candidate: int) -> tuple[Decision, ...]:
        """The vetoes and bans that rule out this one mutation, or this whole prompt."""
        known = self._refused_by.setdefault(history, {})
        if candidate not in known:
            known[candidate] = tuple(dict.fromkeys(self._refusing(history, candidate)))
        return known[candidate]

    def status(self, history: History, candidate: int) -> Status:
        """How this one mutation stands, whatever became of those before it."""
        found = history.candidates[candidate]
        if found.stopped:
            return "stopped"
        is_withdrawn = found.decision is not None and found.decision not in self.ids
        is_vetoed = any(decision.kind != "ban" for decision in self.refused_by(history, candidate))
        if is_withdrawn or is_vetoed or candidate in history.wrong_examples:
            return "vetoed"
        if verdict := self._verdict(history, candidate):
            return "accepted" if verdict.kind == "accept" else "edited"
        is_open = found.origin in PROPOSED and candidate not in history.accepted
        return "pending" if is_open and not self._is_pinned(history, candidate) else "accepted"

    def settled_by(self, history: History, mutation: int) -> tuple[Decision, ...]:
        """The decisions to undo for the mutation to be open again: on it, on its other half, or on the same change."""
        verdicts = (self._verdict(history, half) for half in history.halves(mutation))
        return tuple(dict.fromkeys((*filter(None, verdicts), *self.refused_by(history, mutation))))

    def accepted_by(self, history: History, mutation: int) -> Acceptor | None:
        """The "author" wrote it, and "nobody" let it through while review was off. None if it is not accepted."""
        if self.status(history, mutation) != "accepted":
            return None
        if history.candidates[mutation].origin == "person":
            return "author"
        if self._verdict(history, mutation):
            return "person"
        return "pin" if self._is_pinned(history, mutation) else "nobody"

    def permits(self, history: History, mutation: int) -> bool:
        """Whether a prompt may hold the mutation."""
        return self.status(history, mutation) in ("accepted", "pending") and not self.refused_by(history, mutation)

    def allows(self, history: History, candidate: int) -> bool:
        """Whether the candidate is neither banned nor holds anything that was turned down."""
        return self.surviving(history, candidate) == (history.roots[candidate], history.parts[candidate])

    def surviving(self, history: History, candidate: int) -> Prompt:
        """The candidate without what was turned down, and without the mutations that build on that."""
        found, root = history.candidates[candidate], history.roots[candidate]
        if not (self.decisions or history.written or found.stopped):
            return root, history.parts[candidate]
        if self.refused_by(history, root):
            return history.start_of(found.agent), ()
        # A banned bundle may differ from its parent only by what it leaves out. Then the parent is what survives.
        for held in (history.parts[candidate], history.parts[root if found.parent is None else found.parent]):
            permitted = tuple(mutation for mutation in held if self.permits(history, mutation))
            parts = held if permitted == held else history.versions(root).combined(permitted)
            if all((history.roots[banned], history.parts[banned]) != (root, parts) for banned in self.banned):
                return root, parts
        return root, ()

    def undecided(self, history: History, candidates: Iterable[int]) -> tuple[int, ...]:
        """The pending mutations that these candidates would bring in."""
        held = dict.fromkeys(mutation for i in candidates for mutation in self.surviving(history, i)[1])
        return tuple(mutation for mutation in held if self.status(history, mutation) == "pending")

    def waiting(self, history: History) -> tuple[int, ...]:
        """The mutations that a person must decide before the search can go on, one for each change."""
        if self.review == "none" or history.finished:
            return ()
        asked = self.undecided(history, self._pinned_into(history, (*history.incumbent, *history.champion)))
        if not (history.stopped or self.finish):
            pooled = [i for pool in history.pools.values() for i in pool] if self.review == "all" else []
            # One that only fixed a row whose answer has since been corrected is tried again before anyone is asked.
            asks = (m for m in history.asks if m not in history.to_retry or history.evidence[m].worked)
            asked = (*self.undecided(history, self._pinned_into(history, (*pooled, *asks))), *asked)
        first = {history.changes[mutation]: mutation for mutation in reversed(asked)}
        return tuple(mutation for mutation in dict.fromkeys(asked) if first[history.changes[mutation]] == mutation)

    def pins(self, history: History) -> dict[str, int]:
        """By agent, the latest pin. A veto takes one mutation out of a pinned prompt, and a ban of it ends the pin."""
        pinned = (d.candidate for d in self.decisions if d.kind == "pin" and d.candidate not in self.banned)
        return {history.candidates[i].agent: i for i in pinned}

    def applied(self, history: History, prompt_set: PromptSet) -> list[Prompt]:
        """Each agent's prompt once its pin is in, and what was turned down is out."""
        prompts = [self.surviving(history, i) for i in self._pinned_into(history, prompt_set)]
        return _without_lone_halves(history, prompts, history.held(self.pins(history).values()))

    def held(self, history: History, prompt_set: PromptSet) -> frozenset[int]:
        """The set's mutations with the decisions applied."""
        return frozenset(mutation for _, parts in self.applied(history, prompt_set) for mutation in parts)

    def prompts(self, history: History, prompt_set: PromptSet) -> dict[str, str]:
        """The set's texts with the decisions applied."""

        def text(root: int, parts: tuple[int, ...]) -> str:
            known = history.holding(root, parts)
            return history.versions(root).text(parts) if known is None else history.candidates[known].text

        applied = zip(history.pipeline.names, self.applied(history, prompt_set), strict=True)
        return {name: text(root, parts) for name, (root, parts) in applied}

    @cached_property
    def _refusals(self) -> WeakKeyDictionary[History, list[tuple[Refusal, Decision]]]:
        return WeakKeyDictionary()

    @cached_property
    def _refused_by(self) -> WeakKeyDictionary[History, dict[int, tuple[Decision, ...]]]:
        return WeakKeyDictionary()

    @cached_property
    def _pin_decisions(self) -> tuple[Decision, ...]:
        return tuple(d for d in self.decisions if d.kind == "pin")

    def _refusing(self, history: History, candidate: int) -> Iterable[Decision]:
        """A person who writes refused words among others, as in "Never ...", means something else by them."""
        found = history.candidates[candidate]
        refusals = [(refusal, d) for refusal, d in self.refusals(history) if refusal.agent == found.agent]
        if not refusals or found.stopped or found.origin in ("start", "bundle"):
            return
        own = refusal_of(history, candidate)
        for refusal, decision in refusals:
            is_later_word = found.decision is not None and found.decision > decision.id
            if is_later_word or (found.parent is None and not refusal.change.new):
                is_refused = refusal.is_twin(own.change)
            else:
                is_refused = refusal.comes_back(own.change, own.before, found.text)
            if is_refused:
                yield decision

    def _verdict(self, history: History, mutation: int) -> Decision | None:
        """Its own or, where a person would otherwise be asked, the latest on the same change."""
        if mutation in self.verdicts:
            return self.verdicts[mutation]
        if history.candidates[mutation].origin not in PROPOSED or mutation in history.accepted:
            return None
        twins = (self.verdicts[twin] for twin in history.twins(mutation) if twin in self.verdicts)
        return max(twins, key=lambda decision: decision.id, default=None)

    def _is_pinned(self, history: History, mutation: int) -> bool:
        return any(mutation in history.parts[decision.candidate] for decision in self._pin_decisions)

    def _pinned_into(self, history: History, candidates: Iterable[int]) -> list[int]:
        pins = self.pins(history)
        return [pins.get(history.candidates[i].agent, i) for i in candidates]


def _without_lone_halves(history: History, prompts: list[Prompt], pinned: Collection[int]) -> list[Prompt]:
    """Half of a pair does harm by itself, so it goes when the other half has gone."""
    pairs = {m: history.candidates[m].pair for _, parts in prompts for m in parts}
    halves = Counter(pairs.values())
    lone = {m for m, pair in pairs.items() if pair is not None and halves[pair] == 1 and m not in pinned}
    if not lone:
        return prompts
    rest = [(root, history.versions(root).combined(set(parts) - lone)) for root, parts in prompts]
    return _without_lone_halves(history, rest, pinned)
