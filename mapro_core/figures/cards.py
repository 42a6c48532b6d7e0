"""Mutations as review cards, grouped by agent with the most blamed first."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from mapro_core.figures.blocks import Block, agent_name, asking, button, counted, footer, note, prompt_field, tag
from mapro_core.figures.diff import word_diff
from mapro_core.figures.palette import agent_colours
from mapro_core.knowledge.harvest import lesson_of
from mapro_core.search.history import History
from mapro_core.search.records import Candidate
from mapro_core.search.steering import Steering

CONTEXT_WORDS = 12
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
        """The round's sound mutations and any older one that waits; or only those that are up for adoption."""
        history = self.history
        newest = self.round == mutated_rounds(history)[-1]
        waiting = self.waiting if newest else frozenset()
        if newest and self.steering.review == "adopted" and (asks := history.asks):
            return [c for c in self._mutations if c.id in asks or c.id in waiting]
        return [c for c in self._mutations if not c.stopped and (c.round == self.round or c.id in waiting)]

    @cached_property
    def stopped(self) -> list[Candidate]:
        return [c for c in self._mutations if c.stopped and c.round == self.round]

    @cached_property
    def adopted(self) -> list[Candidate]:
        """The edits in the incumbent and the champion, and those that were rolled back."""
        history = self.history
        rolled_back = {i for i, d in self.steering.verdicts.items() if d.kind == "veto" and i in history.adopted}
        return [history.candidates[i] for i in sorted(self._held | rolled_back)]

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
        return [c for c in self.history.candidates if c.origin in ("mutator", "knowledge")]

    @cached_property
    def _held(self) -> set[int]:
        return self.history.held((*self.history.incumbent, *self.history.champion))

    @cached_property
    def _blamed(self) -> Counter[str]:
        return Counter(blame.agent for blame in self.history.blames if blame.round == self.round)

    def _most_blamed_first(self) -> list[str]:
        """The metric holds every failure against the last agent, so on a tie another agent's blame counts for more."""
        accused = Counter(b.agent for b in self.history.blames if b.round <= self.round and (b.accuser or b.decision))
        return sorted(self.history.pipeline.order, key=lambda name: (-self._blamed[name], -accused[name]))

    def _heading(self, name: str, colour: str, group: list[Candidate]) -> str:
        blames = counted(self._blamed[name], "blame") if self._blamed[name] else "not blamed"
        waiting = [c.id for c in group if c.id in self.waiting]
        bulk = button(f"Accept these {len(waiting)}", "accept", *waiting) if len(waiting) > 1 else ""
        return f"<h3>{agent_name(name, colour)}<small>{blames} in round {self.round}</small>{bulk}</h3>"

    def _card(self, candidate: Candidate) -> str:
        history, verdict = self.history, self.steering.verdicts.get(candidate.id)
        status = self.steering.status(history, candidate.id)
        before = history.candidates[candidate.parent or 0].text
        after = verdict.text if verdict and verdict.kind == "edit" else candidate.text
        grown = len(after.split()) - len(before.split())
        facts = f"{grown:+d} word{'s' * (abs(grown) != 1)}".replace("-", "\N{MINUS SIGN}")
        if effect := history.effects.get(candidate.id):
            facts += f" · measured {100 * effect.mean:+.0f} ± {100 * effect.sd:.0f} points"
        body = ""
        if candidate.edit:
            body = f'<p class="diff">{word_diff(before, after, CONTEXT_WORDS)}</p>'
        kind = f"{tag(candidate.edit.kind)}<small>{facts}</small>" if candidate.edit else ""
        return (
            f'<article class="{status}" tabindex="0" data-card="{candidate.id}"><header><b>#{candidate.id}</b>{kind}'
            f"{self._standing(candidate)}</header>{body}{self._notes(candidate)}{self._controls(candidate)}</article>"
        )

    def _standing(self, candidate: Candidate) -> str:
        status = self.steering.status(self.history, candidate.id)
        if status == "stopped":
            return ""
        if status == "pending":
            if candidate.id not in self.waiting:
                return tag("Undecided", "end")
            return tag("About to be adopted", "end") if self.steering.review == "adopted" else ""
        if status == "vetoed" and candidate.id in self.history.adopted:
            return tag("↩ Rolled back", "end vetoed")
        if not self.steering.allows(self.history, candidate.id) and status == "accepted":
            return tag("Out: banned, or built on a vetoed edit", "end")
        return tag("✓ Adopted" if candidate.id in self._held else STATUS[status], f"end {status}")

    def _notes(self, candidate: Candidate) -> str:
        verdict = self.steering.verdicts.get(candidate.id)
        blame = "" if candidate.blame is None else self.history.blames[candidate.blame].text
        notes = {
            "Stopped because": candidate.stopped,
            "Answers:": blame,
            "Why:": candidate.why if candidate.why != blame else "",
            "Your reason:": verdict.text if verdict and verdict.kind == "veto" else "",
        }
        return "".join(note(title, text) for title, text in notes.items() if text)

    def _controls(self, candidate: Candidate) -> str:
        i, verdict = candidate.id, self.steering.verdicts.get(candidate.id)
        if candidate.stopped:
            return ""
        buttons, asks = [], []
        pending = self.steering.status(self.history, i) == "pending"
        if pending:
            buttons.append(button("Accept", "accept", i, key="a", primary=True))
        if pending and not self.history.finished:
            asks.append(
                asking("Edit", "edit", i, key="e", field=prompt_field(candidate.text), confirm="Accept my version")
            )
        if i in self._held and not (verdict and verdict.kind == "veto"):
            reason = _reason("Later edits built on it go too.")
            asks.append(asking("Roll back", "veto", i, key="v", field=reason, confirm="Roll it back"))
        elif verdict:
            buttons.append(button("Undo", "undo", verdict.id, key="u"))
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


def mutated_rounds(history: History) -> list[int]:
    """The rounds that proposed a mutation; round 0 if none has."""
    return sorted({c.round for c in history.candidates if c.origin in ("mutator", "knowledge")}) or [0]


def _reason(hint: str) -> str:
    return f'<input aria-label="Reason" placeholder="Why? {hint}">'
