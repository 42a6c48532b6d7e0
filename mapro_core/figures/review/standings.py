"""How each mutation stands under a person's decisions, and the words for it."""

from dataclasses import dataclass
from functools import cached_property

from mapro_core.models.cost import tokens_in
from mapro_core.search.history import History
from mapro_core.search.outcome import left_out
from mapro_core.search.records import PROPOSED, Candidate
from mapro_core.search.steering.decisions import Decision, Steering

ACCEPTORS = {
    "person": "accepted by you",
    "author": "written by you",
    "pin": "pinned by you",
    "nobody": "accepted with no review",
    None: "not yet accepted",
}


@dataclass(frozen=True)
class Standings:
    history: History
    steering: Steering

    @cached_property
    def cards(self) -> list[Candidate]:
        """The mutations that have a card. A person's version of a proposed one is shown on that one's card."""
        own = {d.id for d in self.steering.decisions if d.kind != "edit"}
        return [c for c in self.history.candidates if c.origin in PROPOSED or (c.edit and c.decision in own)]

    @cached_property
    def waiting(self) -> frozenset[int]:
        return frozenset(self.steering.waiting(self.history))

    @cached_property
    def held(self) -> frozenset[int]:
        """By the incumbent or the champion, with the person's pins and vetoes applied."""
        history, steering = self.history, self.steering
        return steering.held(history, history.incumbent) | steering.held(history, history.champion)

    @cached_property
    def left_out(self) -> dict[int, str]:
        return left_out(self.history, self.steering)

    def why_left_out(self, card: int) -> str:
        """Why the champion lacks an accepted card, once a check or the run's end has settled that."""
        history, mutation = self.history, self.version(card)
        if mutation is None or self.is_vetoed(card):
            return ""
        if mutation in self.left_out:
            return self.left_out[mutation]
        is_accepted = self.steering.accepted_by(history, mutation) in ("person", "author")
        if not (history.finished and is_accepted) or mutation in self.held:
            return ""
        if self.is_dropped(card) or self._is_out(mutation):
            return ""  # Its label says so.
        return "The search chose other prompts." if mutation in history.evidence else "The run ended before its trial."

    def edit_of(self, card: int) -> Decision | None:
        verdict = self.steering.verdicts.get(card)
        return verdict if verdict and verdict.kind == "edit" else None

    def version(self, card: int) -> int | None:
        """The mutation that the card now stands for. A person's edit has none until the run has taken it in."""
        edit = self.edit_of(card)
        return self.history.written.get(edit.id) if edit else card

    def text(self, card: int) -> str:
        edit = self.edit_of(card)
        return edit.text if edit else self.history.candidates[card].text

    def is_vetoed(self, card: int) -> bool:
        known = (i for i in (card, self.version(card)) if i is not None)
        return any(self.steering.status(self.history, i) == "vetoed" for i in known)

    def is_dropped(self, card: int) -> bool:
        mutation = self.version(card)
        if mutation is None or mutation in self.held or mutation in self.waiting:
            return False
        evidence = self.history.evidence.get(mutation)
        return (evidence is not None and not evidence.worked) or mutation in self.history.refuted

    def label(self, card: int) -> tuple[str, str]:
        """Words and their tone."""
        history, mutation = self.history, self.version(card)
        status = self.steering.status(history, card)
        if status == "stopped":
            return "Stopped by a guard", ""
        if self.is_vetoed(card):
            return "↩ Rolled back" if mutation in history.adopted else "✕ Vetoed", "bad"
        if card in self.waiting:
            return "Waits for you", "waits"
        if mutation in self.held and mutation not in self.left_out:
            return "✓ Adopted", "good"
        if self.is_dropped(card):
            return "Lost on validation rows" if mutation in history.refuted else "Tried and dropped", ""
        if mutation is not None and self._is_out(mutation):
            return "Out: banned, or built on a vetoed mutation", "bad"
        if self.why_left_out(card):
            return "Accepted, but not in the champion", "partly"
        if status == "edited":
            return "✎ Edited, then accepted", "good"
        if status == "accepted":
            return "✓ Accepted", "good"
        if card in history.deferred and not history.stopped:
            return "Worked, and waits for a later round", ""
        return "Worked, but not chosen" if card in history.evidence else "Undecided", ""

    def acceptor(self, mutation: int) -> str:
        return ACCEPTORS[self.steering.accepted_by(self.history, mutation)]

    def added_tokens(self, card: int) -> int:
        parent = self.history.candidates[card].parent
        return 0 if parent is None else tokens_in(self.text(card)) - tokens_in(self.history.candidates[parent].text)

    def _is_out(self, mutation: int) -> bool:
        history = self.history
        permitted = [m for m in history.parts[mutation] if self.steering.permits(history, m)]
        if len(permitted) == len(history.parts[mutation]):
            return False
        return mutation not in history.versions(history.roots[mutation]).combined(permitted)
