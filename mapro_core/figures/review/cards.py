"""A mutation as a card: its change in place, its evidence, and what a person can do about it."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field
from html import escape

from mapro_core.figures.blocks import Block, Form, agent_name, button, footer, form, note, reason_field, tag, text_area
from mapro_core.figures.costs import priced
from mapro_core.figures.diff import change_in_place
from mapro_core.figures.palette import agent_colours
from mapro_core.figures.review.passage import Passage, passage
from mapro_core.figures.review.standings import Standings
from mapro_core.knowledge.harvest import changed_text
from mapro_core.models.cost import Cost
from mapro_core.search.history import History
from mapro_core.search.records import Candidate
from mapro_core.search.steering.decisions import Decision, DecisionKind
from mapro_core.wording import counted


@dataclass(frozen=True)
class Cards:
    """`price` is that of trying one edit, and None where nothing more can be tried.

    `undone` holds the text of each edit that was undone, and `saved` the cards that went to the knowledge base.
    """

    standings: Standings
    price: Cost | None = None
    undone: Mapping[int, str] = field(default_factory=dict)
    saved: frozenset[int] = frozenset()

    def block(self, card: Candidate) -> Block:
        history, standings = self.standings.history, self.standings
        words, tone = standings.label(card.id)
        name = agent_name(card.agent, agent_colours(history.pipeline.names)[card.agent])
        kind, change = "", ""
        if card.edit and card.parent is not None:
            version = standings.version(card.id)
            yours = "your version" if version is None else f"your version #{version}"
            kind = tag(card.edit.kind if version == card.id else yours)
            change = change_in_place(history.candidates[card.parent].text, standings.text(card.id))
        if card.is_move:
            change = f"The same prompt, on <b>{escape(history.model_of(card.id) or '')}</b>"
        state = "vetoed" if standings.is_vetoed(card.id) else standings.steering.status(history, card.id)
        return (
            f"card-{card.id}",
            f'<article class="{state}" tabindex="0" data-card="{card.id}">'
            f"<header><b>#{card.id}</b>{name}{kind}{self._evidence(card)}{tag(words, f'end {tone}')}</header>"
            f'<p class="diff">{change}</p>{self._notes(card)}{"" if card.stopped else self._controls(card)}</article>',
        )

    def editable(self, card: int) -> Passage:
        """What the card's Edit form starts with. Text that was undone is still there."""
        history, standings = self.standings.history, self.standings
        proposed = history.candidates[card]
        assert proposed.parent is not None
        parent = history.candidates[proposed.parent].text
        version = standings.text(card) if standings.edit_of(card) else self.undone.get(card, proposed.text)
        return passage(parent, proposed.text, version)

    def _evidence(self, card: Candidate) -> str:
        """An edited card shows what was measured of the person's text, never of the text that it replaced."""
        if card.stopped:
            return ""
        history, mutation = self.standings.history, self.standings.version(card.id)
        added = self.standings.added_tokens(card.id)
        tokens = f"{'saves' if added < 0 else 'adds'} {counted(abs(added), 'token')} a call"
        tokens = "on another model" if card.is_move else tokens
        if mutation is None or mutation not in history.evidence:
            return f'<span class="evidence">not tried{"" if history.stopped else " yet"}, {tokens}</span>'
        facts = f"<b>{history.evidence[mutation]}</b>, {tokens}"
        if effect := history.effects.get(mutation):
            points = f"{round(100 * effect.mean):+d}".replace("-", "\N{MINUS SIGN}")
            about = "Its estimated effect on the whole score, with one standard deviation"
            facts += f' <small title="{about}">{points} ± {100 * effect.sd:.0f} points</small>'
        return f'<span class="evidence">{facts}</span>'

    def _notes(self, card: Candidate) -> str:
        history = self.standings.history
        answered = [history.first_found[fault].text for fault in card.answers]
        if card.blame is not None:
            answered.append(history.blames[card.blame].text)
        others = [f"#{i} of {history.candidates[i].agent}" for i in history.halves(card.id)[1:]]
        notes = {
            "Stopped because": card.stopped,
            "Not in the champion:": self.standings.why_left_out(card.id),
            "Answers faults": ", ".join(str(fault + 1) for fault in sorted(card.faults)),
            "Answers:": answered[0] if answered and not card.answers else "",
            "Why:": "" if card.why in answered else card.why,
            "Half of a pair:": f"it is tried and decided together with {others[0]}." if others else "",
            "Your reason:": next((d.text for d in self._decisions(card) if d.kind == "veto"), ""),
        }
        return "".join(note(title, text) for title, text in notes.items() if text)

    def _decisions(self, card: Candidate) -> list[Decision]:
        """Those that the card's Undo takes back."""
        history, standings = self.standings.history, self.standings
        mutation = standings.version(card.id)
        if mutation is not None and standings.is_vetoed(card.id):
            return list(standings.steering.settled_by(history, mutation))
        return list(standings.steering.settled_by(history, card.id))

    def _controls(self, card: Candidate) -> str:
        history, standings, i = self.standings.history, self.standings, card.id
        mutation, decisions = standings.version(i), self._decisions(card)
        is_pending = standings.steering.status(history, i) == "pending"
        buttons, forms, links = [], [], []
        if is_pending and not standings.is_dropped(i):
            buttons.append(button("Accept", "accept", i, key="a", style="primary" if i in standings.waiting else ""))
        if mutation is not None and self._can_be_kept(i, mutation):
            hint = "Pins the prompt as this card shows it, so the agent gets no other mutation."
            buttons.append(button("Keep it anyway", "pin", mutation, hint=hint))
        if mutation is not None and mutation in standings.held:
            forms.append(rolling_back(mutation))
        elif not standings.is_vetoed(i):
            if self.price and not card.is_move:
                forms.append(self._editing(i, self.price))
            reason, vetoed = reason_field("The mutator is told."), i if mutation is None else mutation
            forms.append(form("Veto", vetoed, field=reason, acts={"veto": "Veto it"}, key="v"))
        if decisions and (mutation not in standings.held or standings.is_vetoed(i)):
            buttons.append(button("Undo", "undo", *(decision.id for decision in decisions), key="u"))
        if mutation is not None and mutation in history.evidence:
            links.append(button("Rows before and after", "evidence", mutation, key="r", style="link"))
        if mutation is not None:
            links.append(self._knowledge(history.candidates[mutation]))
        return footer(buttons, forms, "".join(links))

    def _can_be_kept(self, card: int, mutation: int) -> bool:
        """A person's own words that did not work are in no pool, so they cannot be pinned on Rewards."""
        history, standings = self.standings.history, self.standings
        is_own = history.candidates[mutation].origin == "person" and standings.steering.allows(history, mutation)
        return is_own and standings.is_dropped(card) and not history.finished

    def _editing(self, card: int, price: Cost) -> Form:
        return form(
            "Edit",
            card,
            field=text_area("Your version", self.editable(card).text),
            acts={"try-edit": f"Try it now: {priced(price)}", "edit": "Accept my version"},
            key="e",
            is_prefilled=True,
            hint="Your version replaces this one. It is adopted only if it works when it is tried.",
        )

    def _knowledge(self, mutation: Candidate) -> str:
        history = self.standings.history
        if mutation.refinement:
            return button("From the knowledge base →", "entry", mutation.id, style="link")
        if not (changed := changed_text(history, mutation.id)):
            return ""
        _, is_deletion = changed
        is_vetoed = self.standings.steering.status(history, mutation.id) == "vetoed"
        is_to_avoid = is_deletion != is_vetoed  # To veto a deletion is to want the text.
        where = "as text to avoid" if is_to_avoid else "to knowledge"
        if mutation.id in self.saved:
            return f"✓ Saved {where}"
        return button(f"Save {where}", "save", mutation.id, key="s", style="link")


def rolling_back(mutation: int) -> Form:
    reason = reason_field("Mutations that build on it go too.")
    return form("Roll back", mutation, field=reason, acts={"veto": "Roll it back"}, key="v")


def decisions_on(
    history: History, kind: DecisionKind, cards: Iterable[int], text: str = "", decided: Container[int] = ()
) -> list[Decision]:
    """The halves of a pair are decided together. To edit one is to accept the other, unless that is `decided`."""
    decisions = {card: Decision(kind, card, text) for card in cards}
    for card in list(decisions):
        for other in history.halves(card)[1:]:
            if history.candidates[other].origin == "person":
                continue  # A person's version follows the verdict on the card that it was written for.
            if kind != "edit":
                decisions.setdefault(other, Decision(kind, other, text))
            elif other not in decided:
                decisions.setdefault(other, Decision("accept", other))
    return list(decisions.values())
