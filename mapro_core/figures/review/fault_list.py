"""The list on the Review page: each fault, and under it the cards of the mutations that answer it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape

from mapro_core.figures.blocks import Block, agent_name, button, tag
from mapro_core.figures.candidates import numbers
from mapro_core.figures.palette import agent_colours
from mapro_core.figures.review.blames import BlameLine, finds_faults
from mapro_core.figures.review.cards import Cards
from mapro_core.search.faults import FaultStatus
from mapro_core.search.history import History
from mapro_core.search.records import PROPOSED, Candidate
from mapro_core.search.steering.decisions import Decision
from mapro_core.wording import counted

STATUS_TAGS: dict[FaultStatus, tuple[str, str]] = {
    "open": ("open", "bad"),
    "partly fixed": ("partly fixed", "partly"),
    "fixed": ("✓ fixed", "good"),
    "given up": ("given up", ""),
}


@dataclass(frozen=True)
class FaultList:
    """Cards that need no attention are folded away, but for the groups in `unfolded`, each known by its first card.

    `round` matters only for a run that has no faults, whose cards are listed by agent, one round at a time.
    """

    cards: Cards
    lines: Sequence[BlameLine]
    round: int
    shapes: Mapping[int, tuple[str, ...]]
    unfolded: frozenset[int] = frozenset()

    def blocks(self) -> Iterator[Block]:
        faults = [line for line in self.lines if line.status]
        settled = [line for line in faults if line.status == "fixed" and not self._waits(self._by_fault[line.number])]
        if faults:
            yield "progress", _progress(faults)
        yield from map(self._just_stated, self._new_statements())
        for line in faults:
            if line not in settled:
                yield from self._fault(line)
        yield from self._by_agent()
        if settled:
            yield "fixed", f"<h3>Fixed<small>{counted(len(settled), 'fault')}</small></h3>"
        for line in settled:
            yield from self._fault(line)

    @cached_property
    def listed(self) -> list[Candidate]:
        """Every card that is on the page or under one of its folds."""
        standings = self.cards.standings
        if self._finds_faults:
            return standings.cards
        is_newest = self.round == self._newest_round
        asked = {*standings.waiting, *self._history.asks} if is_newest else set()
        return [c for c in standings.cards if c.id in asked or min(c.round, self._newest_round) == self.round]

    @property
    def _history(self) -> History:
        return self.cards.standings.history

    @cached_property
    def _colours(self) -> dict[str, str]:
        return agent_colours(self._history.pipeline.names)

    @cached_property
    def _finds_faults(self) -> bool:
        return finds_faults(self._history)

    @cached_property
    def _newest_round(self) -> int:
        return mutated_rounds(self._history)[-1]

    @cached_property
    def _by_fault(self) -> dict[int | None, list[Candidate]]:
        """By the fault's number. None has the cards that answer no single fault of the list."""
        groups: dict[int | None, list[Candidate]] = {line.number: [] for line in self.lines if line.status}
        groups[None] = []
        for card in self.listed:
            number = None if card.fault is None else card.fault + 1
            groups[number if number in groups else None].append(card)
        return groups

    def _waits(self, group: Sequence[Candidate]) -> bool:
        return any(card.id in self.cards.standings.waiting or card.id in self._history.asks for card in group)

    def _fault(self, line: BlameLine) -> Iterator[Block]:
        yield self._heading(line)
        yield from self._group(self._by_fault[line.number], is_fixed=line.status == "fixed")

    def _by_agent(self) -> Iterator[Block]:
        blames = [line for line in self.lines if not line.status]
        # The metric holds every failure against the last agent, so on a tie another agent's blame counts for more.
        blamed, accused = Counter(b.agent for b in blames), Counter(b.agent for b in blames if b.accuser)
        for name in sorted(self._history.pipeline.order, key=lambda name: (-blamed[name], -accused[name])):
            group = [card for card in self._by_fault[None] if card.agent == name]
            if not group and not blamed[name]:
                continue
            about = "changes that answer no single fault"
            if not self._finds_faults:
                about = f"{counted(blamed[name], 'blame')} in round {self.round}"
            waiting = [card.id for card in group if card.id in self.cards.standings.waiting]
            bulk = button(f"Accept these {len(waiting)}", "accept-all", *waiting) if len(waiting) > 1 else ""
            yield f"agent-{name}", f"<h3>{agent_name(name, self._colours[name])}<small>{about}</small>{bulk}</h3>"
            yield from (self._heading(line) for line in blames if line.agent == name)
            yield from self._group(group, is_fixed=False)

    def _group(self, group: Sequence[Candidate], is_fixed: bool) -> Iterator[Block]:
        shown = [card for card in group if self._needs_attention(card, is_fixed)]
        rest = [card for card in group if card not in shown]
        yield from map(self.cards.block, shown)
        if not rest:
            return
        first = group[0].id
        labels = Counter(self.cards.standings.label(card.id)[0].lstrip("✓✕✎↩ ").lower() for card in rest)
        summary = "; ".join(f"{count} {label}" for label, count in labels.items())
        words = f"{'Hide' if first in self.unfolded else 'Show'} {counted(len(rest), 'mutation')}: "
        opener = button(words + (summary if len(labels) > 1 else next(iter(labels))), "unfold", first, style="link")
        yield f"fold-{first}", f'<nav class="fold">{opener}</nav>'
        if first in self.unfolded:
            yield from map(self.cards.block, rest)

    def _needs_attention(self, card: Candidate, is_fixed: bool) -> bool:
        """A card that has just been decided stays where it was."""
        standings, history = self.cards.standings, self._history
        if self._waits([card]):
            return True
        if standings.is_vetoed(card.id) and standings.version(card.id) in history.adopted:
            return True
        if is_fixed or (self._finds_faults and card.round < self._newest_round):
            return False
        was_asked_for = any(history.faults[fault].decision is not None for fault in card.answers)
        if was_asked_for or card.id in standings.steering.verdicts or card.origin == "person":
            return True
        is_passed_over = history.asks and standings.steering.review == "adopted" and card.id not in history.evidence
        return not (card.stopped or standings.is_dropped(card.id) or is_passed_over)

    def _heading(self, line: BlameLine) -> Block:
        facts = [agent_name(line.agent, self._colours[line.agent])]
        if line.accuser:
            facts += ["<small>misleads</small>", agent_name(line.accuser, self._colours[line.accuser])]
        if line.status:
            facts.append(tag(*STATUS_TAGS[line.status]))
        if line.status and (recasts := [card.id for card in self._by_fault[None] if line.number - 1 in card.faults]):
            facts.append(f"<small>see {numbers(recasts)}</small>")
        if line.rows:
            facts.append(button(f"See {counted(len(line.rows), 'row')}", "fault", line.number, style="link"))
        if line.decision is not None:
            facts += [tag("stated by you"), button("Undo", "undo", line.decision, style="link")]
        title = f"{'Fault' if line.status else 'Blame'} {line.number}"
        shapes = f' data-shapes="{escape(" ".join(self.shapes[line.number]))}"' if line.number in self.shapes else ""
        return (
            f"fault-{line.number}",
            f'<section class="fault" data-fault="{line.number}" tabindex="-1"{shapes}>'
            f"<p><b>{title}</b> {escape(line.text)}</p><header>{''.join(facts)}</header></section>",
        )

    def _new_statements(self) -> list[Decision]:
        """What a person has stated shows at once, before the run has taken it in."""
        known = {line.decision for line in self.lines} | {blame.decision for blame in self._history.blames}
        decisions = self.cards.standings.steering.decisions
        return [d for d in decisions if d.kind in ("blame", "rule") and d.id not in known]

    def _just_stated(self, decision: Decision) -> Block:
        agent = self._history.candidates[decision.candidate].agent
        return (
            f"stated-{decision.id}",
            f'<section class="fault"><p><b>Your {"rule" if decision.kind == "rule" else "fault"}</b> '
            f"{escape(decision.text)}</p><header>{agent_name(agent, self._colours[agent])}{tag('not tried yet')}"
            f"{button('Undo', 'undo', decision.id, style='link')}</header></section>",
        )


def mutated_rounds(history: History) -> list[int]:
    """The rounds that proposed a mutation; round 0 if none has."""
    return sorted({c.round for c in history.candidates if c.origin in PROPOSED}) or [0]


def _progress(faults: Sequence[BlameLine]) -> str:
    """A strip with a piece for each fault, as wide as its rows are many."""
    pieces = "".join(
        f'<button class="{STATUS_TAGS[line.status][1]}" style="flex-grow:{max(1, len(line.rows))}" '
        f'data-jump="fault-{line.number}" title="{escape(line.text)} ({line.status})">'
        f"{'✓ ' if line.status == 'fixed' else ''}{line.number}</button>"
        for line in faults
        if line.status
    )
    fixed = sum(line.status == "fixed" for line in faults)
    return f'<div class="progress"><h3>Faults: {fixed} of {len(faults)} fixed</h3>{pieces}</div>'
