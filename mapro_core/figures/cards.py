"""Mutations as review cards, grouped by agent with the most blamed first."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from mapro_core.figures.blocks import Block, agent_name, asking, button, counted, footer, note, prompt_field, tag
from mapro_core.figures.candidates import halves
from mapro_core.figures.diff import change_in_place
from mapro_core.figures.palette import agent_colours
from mapro_core.knowledge.harvest import lesson_of
from mapro_core.models.cost import tokens_in
from mapro_core.search.history import History
from mapro_core.search.records import PROPOSED, Candidate
from mapro_core.search.steering import Decision, DecisionKind, Steering

STATUS = {"accepted": "✓ Accepted", "edited": "✎ Edited, then accepted", "vetoed": "✕ Vetoed"}


@dataclass(frozen=True)
class Deck:
    """The cards of one round. `saved` are those that this visitor has saved to the knowledge base."""

    history: History
    steering: Steering
    round: int
    saved: frozenset[int] = frozenset()

    @cached_property
    def waiting(self) -> frozenset[int]:
        return frozenset(self.steering.waiting(self.history))

    @cached_property
    def proposed(self) -> list[Candidate]:
        """The round's mutations that are still in the running, and any older one that is asked about.

        While a selection waits for a person, those that were neither tried nor chosen are left out.
        """
        history = self.history
        is_newest = self.round == mutated_rounds(history)[-1]
        asked = {*self.waiting, *history.asks} if is_newest else set()
        own = {c.id for c in self._mutations if c.round == self.round and not c.stopped and not self._is_dropped(c.id)}
        if is_newest and history.asks and self.steering.review == "adopted":
            own &= history.evidence.keys() | self.steering.verdicts.keys()
        return [c for c in self._mutations if c.id in asked or c.id in own]

    @cached_property
    def dropped(self) -> list[Candidate]:
        return [c for c in self._mutations if c.round == self.round and self._is_dropped(c.id)]

    @cached_property
    def stopped(self) -> list[Candidate]:
        return [c for c in self._mutations if c.stopped and c.round == self.round]

    @cached_property
    def adopted(self) -> list[Candidate]:
        """The mutations in the incumbent and the champion, and those that were rolled back."""
        history = self.history
        rolled_back = {i for i in history.adopted if self.steering.status(history, i) == "vetoed"}
        given = history.held((*history.incumbent, *history.champion))
        return [history.candidates[i] for i in sorted(self._held | given | rolled_back)]

    def blocks(self, candidates: Iterable[Candidate]) -> Iterator[Block]:
        groups: dict[str, list[Candidate]] = {name: [] for name in self._most_blamed_first()}
        for candidate in candidates:
            groups[candidate.agent].append(candidate)
        colours = agent_colours(self.history.pipeline.names)
        for name, group in groups.items():
            if group:
                yield f"agent-{name}", self._heading(name, colours[name], group)
                yield from ((f"card-{candidate.id}", self._card(candidate)) for candidate in group)

    @cached_property
    def _mutations(self) -> list[Candidate]:
        return [c for c in self.history.candidates if c.origin in PROPOSED]

    @cached_property
    def _held(self) -> set[int]:
        """With the person's pins and vetoes applied."""
        sets = (self.history.incumbent, self.history.champion)
        return {m for prompts in sets for _, parts in self.steering.applied(self.history, prompts) for m in parts}

    def _is_dropped(self, mutation: int) -> bool:
        evidence = self.history.evidence.get(mutation)
        failed = (evidence is not None and not evidence.worked) or mutation in self.history.refuted
        return failed and mutation not in self._held and mutation not in self.waiting

    @cached_property
    def _blamed(self) -> Counter[str]:
        return Counter(blame.agent for blame in self.history.blames if blame.round == self.round)

    def _most_blamed_first(self) -> list[str]:
        """The metric holds every failure against the last agent, so on a tie another agent's blame counts for more."""
        accused = Counter(b.agent for b in self.history.blames if b.round <= self.round and (b.accuser or b.decision))
        return sorted(self.history.pipeline.order, key=lambda name: (-self._blamed[name], -accused[name]))

    def _heading(self, name: str, colour: str, group: list[Candidate]) -> str:
        noun = "fault" if self.history.faults else "blame"
        blames = counted(self._blamed[name], noun) if self._blamed[name] else "not blamed"
        waiting = [c.id for c in group if c.id in self.waiting]
        bulk = button(f"Accept these {len(waiting)}", "accept", *waiting) if len(waiting) > 1 else ""
        return f"<h3>{agent_name(name, colour)}<small>{blames} in round {self.round}</small>{bulk}</h3>"

    def _card(self, candidate: Candidate) -> str:
        history, verdict = self.history, self.steering.verdicts.get(candidate.id)
        kind, body = "", ""
        if candidate.edit and candidate.parent is not None:
            before = history.candidates[candidate.parent].text
            after = verdict.text if verdict and verdict.kind == "edit" else candidate.text
            kind = tag(candidate.edit.kind)
            body = f'<p class="diff">{change_in_place(before, after)}</p>{self._evidence(candidate, before, after)}'
        return (
            f'<article class="{self.steering.status(history, candidate.id)}" tabindex="0" data-card="{candidate.id}">'
            f"<header><b>#{candidate.id}</b>{kind}{self._standing(candidate)}</header>"
            f"{body}{self._notes(candidate)}{self._controls(candidate)}</article>"
        )

    def _evidence(self, candidate: Candidate, before: str, after: str) -> str:
        """An edited card shows what was measured of the person's text, never of the text that it replaced."""
        if candidate.stopped:
            return ""
        history, verdict = self.history, self.steering.verdicts.get(candidate.id)
        tried = history.written.get(verdict.id, -1) if verdict and verdict.kind == "edit" else candidate.id
        added = tokens_in(after) - tokens_in(before)
        facts = [f"{'saves' if added < 0 else 'adds'} {counted(abs(added), 'token')} a call"]
        if evidence := history.evidence.get(tried):
            facts.insert(0, f"<b>{evidence}</b>")
        if effect := history.effects.get(tried):
            points = f"{round(100 * effect.mean):+d}".replace("-", "\N{MINUS SIGN}")
            facts.append(f"measured {points} ± {100 * effect.sd:.0f} points")
        return f'<p class="evidence">{" · ".join(f"<span>{fact}</span>" for fact in facts)}</p>'

    def _standing(self, candidate: Candidate) -> str:
        history, i = self.history, candidate.id
        status = self.steering.status(history, i)
        if status == "stopped":
            return ""
        if status == "vetoed":
            return tag("↩ Rolled back" if i in history.adopted else STATUS[status], "end vetoed")
        if i in self.waiting:
            return tag("Adopted if you accept", "end") if self.steering.review == "adopted" else ""
        if i in self._held:
            return tag("✓ Adopted", "end accepted")
        if status != "edited" and self._is_dropped(i):
            return tag("Lost on validation rows" if i in history.refuted else "Tried and dropped", "end")
        if status == "pending":
            return tag("Worked, but not chosen" if i in history.evidence else "Undecided", "end")
        if status == "accepted" and (not self.steering.permits(history, i) or self._lacks_its_base(i)):
            return tag("Out: banned, or built on a vetoed mutation", "end")
        return tag(STATUS[status], f"end {status}")

    def _lacks_its_base(self, mutation: int) -> bool:
        history = self.history
        permitted = [m for m in history.parts[mutation] if self.steering.permits(history, m)]
        if len(permitted) == len(history.parts[mutation]):
            return False
        return mutation not in history.weave(history.roots[mutation]).combined(permitted)

    def _notes(self, candidate: Candidate) -> str:
        history = self.history
        title, answers = "Answers:", ""
        if candidate.fault is not None:
            title, answers = f"Fault {candidate.fault + 1}:", history.faults[candidate.fault].text
        elif candidate.faults:
            title, answers = "Faults:", ", ".join(str(fault + 1) for fault in sorted(candidate.faults))
        elif candidate.blame is not None:
            answers = history.blames[candidate.blame].text
        others = [f"#{i} of {history.candidates[i].agent}" for i in halves(history, candidate.id)[1:]]
        notes = {
            "Stopped because": candidate.stopped,
            title: answers,
            "Why:": candidate.why if candidate.why != answers else "",
            "Half of a pair:": f"it is tried and decided together with {others[0]}." if others else "",
            "Your reason:": next((d.text for d in self._verdicts(candidate.id) if d.kind == "veto"), ""),
        }
        return "".join(note(title, text) for title, text in notes.items() if text)

    def _verdicts(self, mutation: int) -> list[Decision]:
        """Those that settle it: its own, its other half's, and the veto of any mutation of the same wording."""
        history, together = self.history, halves(self.history, mutation)
        own = [self.steering.verdicts[i] for i in together if i in self.steering.verdicts]
        twins = [d for d in self.steering.vetoes if history.changes[d.candidate] == history.changes[mutation]]
        return list(dict.fromkeys((*own, *twins)))

    def _controls(self, candidate: Candidate) -> str:
        i, verdicts = candidate.id, self._verdicts(candidate.id)
        if candidate.stopped:
            return ""
        buttons, asks = [], []
        is_open = self.steering.status(self.history, i) == "pending" and not self._is_dropped(i)
        if is_open:
            buttons.append(button("Accept", "accept", i, key="a", primary=i in self.waiting))
        if is_open and not self.history.finished:
            asks.append(
                asking("Edit", "edit", i, key="e", field=prompt_field(candidate.text), confirm="Accept my version")
            )
        if i in self._held:
            reason = _reason("Mutations that build on it go too.")
            asks.append(asking("Roll back", "veto", i, key="v", field=reason, confirm="Roll it back"))
        elif verdicts:
            buttons.append(button("Undo", "undo", *(verdict.id for verdict in verdicts), key="u"))
        else:
            asks.append(asking("Veto", "veto", i, key="v", field=_reason("The mutator is told."), confirm="Veto it"))
        return footer(buttons, asks, self._knowledge(candidate))

    def _knowledge(self, candidate: Candidate) -> str:
        if candidate.refinement:
            return button("From the knowledge base →", "entry", candidate.id)
        if candidate.id in self.saved:
            return "✓ Saved to knowledge"
        return (
            button("Save to knowledge", "save", candidate.id, key="s") if lesson_of(self.history, candidate.id) else ""
        )


def decisions_on(history: History, kind: DecisionKind, cards: Iterable[int], text: str = "") -> list[Decision]:
    """The halves of a pair are decided together. To edit one is to accept the other."""
    decisions = {card: Decision(kind, card, text) for card in cards}
    for card in list(decisions):
        for other in halves(history, card)[1:]:
            decisions.setdefault(other, Decision("accept", other) if kind == "edit" else Decision(kind, other, text))
    return list(decisions.values())


def mutated_rounds(history: History) -> list[int]:
    """The rounds that proposed a mutation; round 0 if none has."""
    return sorted({c.round for c in history.candidates if c.origin in PROPOSED}) or [0]


def _reason(hint: str) -> str:
    return f'<input aria-label="Reason" placeholder="Why? {hint}">'
