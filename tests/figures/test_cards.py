from dataclasses import replace

from mapro_core.figures.cards import Deck, decisions_on
from mapro_core.models.cost import tokens_in
from mapro_core.search.records import Check
from mapro_core.search.steering import Decision
from mapro_core.search.steps import Checked
from tests.figures.rounds import (
    ADOPTING,
    ASKING,
    BRIEF,
    CHOSEN,
    PROPOSING,
    READS,
    SENDS,
    STOPPED,
    USELESS,
    after,
    steered,
)

ACCEPTED = [Decision("accept", i) for i in (BRIEF, SENDS, READS)]


def cards(steps, pile, steering=None):
    deck = Deck(after(steps), steering or steered(), 1)
    return {int(key[5:]): html for key, html in deck.blocks(getattr(deck, pile)) if key.startswith("card-")}


def test_cards_come_by_agent_with_the_most_blamed_first():
    survey, blamed, mutated = PROPOSING[1:]
    deck = Deck(after([survey, replace(blamed, blames=blamed.blames[1:]), mutated]), steered(review="all"), 1)
    shown = dict(deck.blocks(deck.proposed))
    assert list(shown) == ["agent-b", f"card-{READS}", f"card-{USELESS}", "agent-a", f"card-{BRIEF}", f"card-{SENDS}"]
    assert "From the knowledge base" in shown[f"card-{USELESS}"]
    assert "Save to knowledge" in shown[f"card-{BRIEF}"]


def test_a_card_that_worked_carries_its_evidence_its_tokens_its_effect_and_its_fault():
    shown = cards(ASKING, "proposed")
    assert set(shown) == {BRIEF, SENDS, READS}
    added = tokens_in("Decide.\nCopy the verdict.\nReply.") - tokens_in("Decide.\nReply.")
    for words in ("fixes 2 of 2, breaks 0 of 1", f"adds {added} tokens", "+12 ± 4 points", "Fault 2:</b> It hedges."):
        assert words in shown[READS]


def test_dropped_and_stopped_mutations_are_set_apart_and_cannot_be_accepted():
    dropped, stopped = cards(ASKING, "dropped")[USELESS], cards(ASKING, "stopped")[STOPPED]
    assert "Tried and dropped" in dropped and "fixes 0 of 1" in dropped
    assert 'data-act="accept"' not in dropped
    assert "the reply was cut off" in stopped
    assert "<button" not in stopped


def test_the_mutations_of_a_challenger_that_lost_are_dropped():
    steps = [*ADOPTING, Checked(round=1, check=Check(CHOSEN, 8, 0.5, 0.1, "lost"))]
    assert "Lost on validation rows" in cards(steps, "dropped", steered(*ACCEPTED))[BRIEF]
    assert not cards(steps, "adopted", steered(*ACCEPTED))


def test_an_edited_card_does_not_keep_the_evidence_of_the_text_that_it_replaced():
    card = cards(ASKING, "proposed", steered(Decision("edit", BRIEF, "Read.\nBe terse.\nWrite.")))[BRIEF]
    assert "Be terse." in card
    assert "fixes" not in card


def test_the_halves_of_a_pair_are_decided_and_undone_together():
    history = after(ASKING)
    assert decisions_on(history, "veto", [READS], "No.") == [Decision("veto", i, "No.") for i in (READS, SENDS)]
    assert decisions_on(history, "edit", [SENDS], "New.") == [
        Decision("edit", SENDS, "New."),
        Decision("accept", READS),
    ]
    assert decisions_on(history, "accept", [BRIEF, SENDS, READS]) == ACCEPTED
    other = cards(ASKING, "proposed", steered(Decision("veto", SENDS, "No.")))[READS]
    for words in ("Vetoed", f"together with #{SENDS} of a", 'data-act="undo" data-about="1"'):
        assert words in other


def test_a_rollback_leaves_adopted_what_does_not_build_on_it():
    shown = cards(ADOPTING, "adopted", steered(*ACCEPTED, Decision("veto", BRIEF)))
    assert "Rolled back" in shown[BRIEF]
    assert all("✓ Adopted" in shown[i] for i in (SENDS, READS))
