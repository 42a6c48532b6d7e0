"""What the pages say of mutations and faults that did not work out."""

from dataclasses import replace

import pytest

from mapro_core.figures.results.trajectory import rise_labels, training_points
from mapro_core.figures.review.blames import blame_lines
from mapro_core.figures.review.cards import Cards
from mapro_core.figures.review.standings import Standings
from mapro_core.figures.review.whole_prompt import prompt_blocks
from mapro_core.runs.results.report import fault_lines, left_out_notes
from mapro_core.search import steps
from mapro_core.search.records import Check, Estimate, Evidence, Fault
from mapro_core.search.steering.decisions import Decision
from tests.figures.rounds import ASKING, BRIEF, CHOSEN, READS, SELECTION, SENDS, after, mutation, steered, trials

ACCEPTS = [Decision("accept", card) for card in (BRIEF, SENDS, READS)]
ACCEPTED = steered(*ACCEPTS)
PREDICTING = replace(SELECTION, predicted=Estimate(0.9, 0.1))
ADOPTED = [*ASKING, steps.Selected(round=1, selection=PREDICTING, incumbent=CHOSEN)]
END = [steps.Stopped(round=1, stopped="done"), steps.Tested(round=1)]


def check(score, outcome):
    return steps.Checked(round=1, check=Check(CHOSEN, 12, 0.5, score, outcome))


def statuses_on_review(history, steering=ACCEPTED):
    return {line.number: line.status for line in blame_lines(history, steering, 1)}


@pytest.mark.parametrize(
    ("later", "why"),
    [
        ([check(0.5, "kept")], "a tie, and only a gain counts. The search goes on"),
        ([check(0.5, "kept"), *END], "On 12 validation rows, the new prompts scored 50% and the champion 50%: a tie"),
        ([check(0.58, "kept"), *END], "too small a lead"),
        ([check(0.25, "lost")], "a loss"),
        (END, "The run ended before a check"),
    ],
)
def test_every_page_says_why_an_accepted_mutation_is_not_in_the_champion(later, why):
    history = after([*ADOPTED, *later])
    standings = Standings(history, ACCEPTED)
    _, card = Cards(standings).block(history.candidates[BRIEF])
    assert ("Adopted" in card, why in card) == (False, True)
    assert "fixed" not in statuses_on_review(history).values()
    assert rise_labels(history, "round") == []
    [note] = left_out_notes(history, ACCEPTED)
    assert ("#2 of a" in note, why in note) == (True, True)
    prompt = "".join(html for _, html in prompt_blocks(standings, "a"))
    assert "Be brief." not in prompt or why in prompt


@pytest.mark.parametrize("later", [[], [check(0.5, "kept"), check(0.9, "promoted"), *END]])
def test_a_mutation_is_adopted_before_its_check_and_after_one_that_it_wins(later):
    history = after([*ADOPTED, *later])
    assert Standings(history, ACCEPTED).label(BRIEF)[0] == "✓ Adopted"
    assert set(statuses_on_review(history).values()) == {"fixed"}
    assert (len(rise_labels(history, "round")), left_out_notes(history, ACCEPTED)) == (1, [])


def test_a_pin_puts_a_tied_mutation_in_the_champion():
    history = after([*ADOPTED, check(0.5, "kept"), *END])
    assert Standings(history, steered(*ACCEPTS, Decision("pin", BRIEF))).label(BRIEF)[0] == "✓ Adopted"


def test_surveys_that_favour_known_failures_are_not_plotted():
    history = after([*ADOPTED, steps.Surveyed(round=2, trials=trials(CHOSEN, w=0))])
    assert list(training_points(history, "round")) == [0, 1]


def test_a_recast_does_not_fix_a_stated_rule_that_no_row_has_shown():
    stated = steps.Reviewed(round=1, faults=(Fault(2, "Smile.", "b", (), 1, decision=1),))
    recast = steps.Mutated(round=1, candidates=(mutation(8, "b", "Decide now.\nReply.", "recast", faults=(2, 1)),))
    history = after([*ASKING, stated, recast, steps.Selected(round=1, selection=PREDICTING, incumbent=(0, 8))])
    assert statuses_on_review(history, steered(Decision("rule", 1, "Smile.")))[3] == "open"
    assert [label.text for label in rise_labels(history, "round")] == ["Fault 2: It hedges."]


def test_a_fault_is_partly_fixed_only_if_one_of_its_rows_passes():
    history = after([*ADOPTED, steps.Surveyed(round=2, trials=trials(CHOSEN, w=0, x=0))])
    assert statuses_on_review(history) == {1: "open", 2: "partly fixed"}


def test_a_fault_is_not_given_up_in_its_first_round():
    looks = [steps.Blamed(round=number, shown=("z",)) for number in (2, 3, 4)]
    found = steps.Blamed(round=4, trials=trials(CHOSEN, z=0), faults=(Fault(2, "It guesses.", "b", ("z",), 4),))
    history = after([*ADOPTED, *looks, found])
    assert statuses_on_review(history)[3] == "open"
    history.add(steps.Surveyed(round=5))
    assert statuses_on_review(history)[3] == "given up"


def test_people_keep_the_first_description_of_a_fault_and_advisers_get_the_latest():
    noted = Fault(1, "It hedges; the kept fix omits dates.", "b", ("x", "y"), 2)
    history = after([*ADOPTED, steps.Blamed(round=2, faults=(noted,))])
    standings = Standings(history, ACCEPTED)
    pages = blame_lines(history, ACCEPTED, 2), fault_lines(history, ACCEPTED), rise_labels(history, "round")
    for page in map(str, (*pages, list(prompt_blocks(standings, "b")))):
        assert ("It hedges." in page, "omits" in page) == (True, False)
    assert history.faults[1] == noted


def test_rows_that_broke_for_no_known_cause_stand_apart_from_a_mutations_own_record():
    evidence = Evidence(True, ("a",), ("a",), ("b",), unexplained=("c", "d"))
    apart = "(2 more rows broke in a trial of several mutations, cause unknown)"
    assert str(evidence) == f"fixes 1 of 1, breaks 0 of 1 {apart}"
