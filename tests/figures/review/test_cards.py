from dataclasses import replace

from mapro_core.figures.costs import priced
from mapro_core.figures.review.blames import blame_lines
from mapro_core.figures.review.cards import Cards, decisions_on
from mapro_core.figures.review.fault_list import FaultList
from mapro_core.figures.review.standings import Standings
from mapro_core.models.cost import Cost, tokens_in
from mapro_core.search.records import Check, Fault
from mapro_core.search.steering.decisions import Decision
from mapro_core.search.steps import Checked, Reviewed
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


def listed(steps, steering=None, unfolded=()):
    history, steering = after(steps), steering or steered()
    shown = Cards(Standings(history, steering), Cost(9, 900, 0.25))
    return dict(FaultList(shown, blame_lines(history, steering, 1), 1, {}, frozenset(unfolded)).blocks())


def cards(steps, steering=None):
    shown = listed(steps, steering, unfolded=range(10))
    return {int(key[5:]): html for key, html in shown.items() if key.startswith("card-")}


def test_cards_stand_under_their_fault_and_those_that_did_not_work_are_folded_away():
    shown = listed(ASKING)
    assert list(shown) == [
        "progress",
        *("fault-2", f"card-{SENDS}", f"card-{READS}"),
        *("fault-1", f"card-{BRIEF}"),
        *("agent-a", f"fold-{STOPPED}"),
        *("agent-b", f"fold-{USELESS}"),
    ]
    assert "Show 1 mutation: tried and dropped" in shown[f"fold-{USELESS}"]


def test_a_decided_card_keeps_its_place_and_a_fixed_fault_stays_in_view_below_the_open_ones():
    assert list(listed(ASKING, steered(*ACCEPTED))) == list(listed(ASKING))
    shown = listed(ADOPTING, steered(*ACCEPTED, Decision("veto", BRIEF)))
    assert list(shown)[1:3] == ["fault-1", f"card-{BRIEF}"]
    assert list(shown)[-3:] == ["fixed", "fault-2", f"fold-{SENDS}"]
    assert "Faults: 1 of 2 fixed" in shown["progress"]


def test_with_no_faults_cards_come_by_agent_with_the_most_blamed_first():
    survey, blamed, mutated = PROPOSING[1:]
    blamed = replace(blamed, faults=(), blames=(replace(blamed.blames[1], fault=None, trial=0),))
    mutated = replace(mutated, candidates=tuple(replace(c, fault=None) for c in mutated.candidates))
    shown = listed([survey, blamed, mutated], steered(review="all"))
    assert list(shown)[:6] == ["agent-b", "fault-1", f"card-{READS}", f"card-{USELESS}", "agent-a", f"card-{BRIEF}"]
    assert "From the knowledge base" in shown[f"card-{USELESS}"]


def test_a_card_that_worked_carries_its_evidence_its_tokens_its_effect_and_the_price_of_an_edit():
    added = tokens_in("Decide.\nCopy the verdict.\nReply.") - tokens_in("Decide.\nReply.")
    for words in ("fixes 2 of 2, breaks 0 of 1", f"adds {added} tokens", "+12 ± 4 points", "about 9 calls, $0.25"):
        assert words in cards(ASKING)[READS]


def test_an_unknown_price_is_given_in_tokens():
    assert priced(Cost(12.4, 3000)) == "about 12 calls, 3,000 tokens"
    assert priced(Cost(1, 30, 0.001)) == "about 1 call, $0.0010"


def test_dropped_and_stopped_mutations_cannot_be_accepted():
    dropped, stopped = cards(ASKING)[USELESS], cards(ASKING)[STOPPED]
    assert "Tried and dropped" in dropped and "fixes 0 of 1" in dropped
    assert 'data-act="accept"' not in dropped
    assert "the reply was cut off" in stopped
    assert "<button" not in stopped


def test_the_mutations_of_a_challenger_that_lost_are_dropped():
    shown = cards([*ADOPTING, Checked(round=1, check=Check(CHOSEN, 8, 0.5, 0.1, "lost"))], steered(*ACCEPTED))
    assert "Lost on validation rows" in shown[BRIEF]
    assert not any("Adopted" in card for card in shown.values())


def test_an_edited_card_does_not_keep_the_evidence_of_the_text_that_it_replaced():
    card = cards(ASKING, steered(Decision("edit", BRIEF, "Read.\nBe terse.\nWrite.")))[BRIEF]
    assert "Be terse." in card and "not tried yet" in card
    assert "fixes" not in card


def test_the_button_says_whether_a_text_is_saved_to_use_or_to_avoid():
    assert "Save to knowledge" in cards(ASKING)[BRIEF]
    assert "Save as text to avoid" in cards(ASKING, steered(Decision("veto", BRIEF)))[BRIEF]


def test_the_halves_of_a_pair_are_decided_and_undone_together():
    history = after(ASKING)
    assert decisions_on(history, "veto", [READS], "No.") == [Decision("veto", i, "No.") for i in (READS, SENDS)]
    assert decisions_on(history, "edit", [SENDS], "New.") == [
        Decision("edit", SENDS, "New."),
        Decision("accept", READS),
    ]
    assert decisions_on(history, "edit", [SENDS], "New.", decided={READS}) == [Decision("edit", SENDS, "New.")]
    assert decisions_on(history, "accept", [BRIEF, SENDS, READS]) == ACCEPTED
    other = cards(ASKING, steered(Decision("veto", SENDS, "No.")))[READS]
    for words in ("Vetoed", f"together with #{SENDS} of a", 'data-act="undo" data-about="1"'):
        assert words in other


def test_a_rollback_leaves_adopted_what_does_not_build_on_it():
    shown = cards(ADOPTING, steered(*ACCEPTED, Decision("veto", BRIEF)))
    assert "Rolled back" in shown[BRIEF]
    assert all("✓ Adopted" in shown[i] for i in (SENDS, READS))


def test_the_answer_to_a_persons_fault_is_shown_although_it_did_not_work():
    stated = Reviewed(round=1, faults=(Fault(2, "It frowns.", "b", (), 1, decision=1),))
    *before, mutated = PROPOSING
    answers = tuple(replace(c, fault=2) if c.id == USELESS else c for c in mutated.candidates)
    steps = [*before, stated, replace(mutated, candidates=answers), *ASKING[-2:]]
    shown = listed(steps, steered(Decision("blame", 1, "It frowns.")))
    assert list(shown)[1:3] == ["fault-3", f"card-{USELESS}"]
    assert "Tried and dropped" in shown[f"card-{USELESS}"]
