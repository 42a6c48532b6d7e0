"""The guards that go by what the search and the person have done before."""

from dataclasses import replace

import pytest

from mapro_core.search.fitted_refinements import FittedRefinement
from mapro_core.search.mutations.guards import guarded, objection_to_person
from mapro_core.search.mutations.proposal import Proposal, change
from mapro_core.search.records import Evidence
from tests.search.scripted import NOBODY, ROUTER, Scripted
from tests.search.situations import DID_NOTHING, add_rule, appending, search_of
from tests.search.steering.test_steering import steering

LINE, REPEAT = "Offer a voucher first.", "it repeats an earlier mutation"


def objection(world, parent=1, decided=NOBODY):
    base = world.history.candidates[parent]
    proposal = Proposal((change(world.history, base, appending(base, LINE)),))
    return guarded(search_of(world, "mutate", decided), proposal).stopped


def test_not_even_a_person_may_change_a_locked_agent():
    history = Scripted(agents={"router": {"locked": True}}).history
    assert objection_to_person(history, 1, "Route.") == "the agent is locked"


def test_a_text_that_the_knowledge_base_says_to_avoid_is_stopped():
    assert "says to avoid" in objection(Scripted(refinements=(FittedRefinement("r", LINE, ("router",), avoid=True),)))


def test_a_wording_that_a_person_edited_away_is_not_proposed_again():
    world = Scripted()
    decided = steering("none", ("edit", add_rule(world.history, LINE), f"{ROUTER}\nMine."))
    assert objection(world, decided=decided) == "it repeats a mutation that was edited"


@pytest.mark.parametrize(
    ("tries", "on_the_same_prompt", "on_a_later_prompt"),
    [
        ([DID_NOTHING], REPEAT, None),
        ([DID_NOTHING] * 2, REPEAT, REPEAT),
        ([replace(DID_NOTHING, passing=("c",), broken=("c",))], REPEAT, REPEAT),
        ([Evidence(False, (), ())], None, None),
    ],
    ids=["harmless", "twice", "harmful", "unscored"],
)
def test_a_change_is_tried_again_only_once_and_only_if_it_did_no_harm(tries, on_the_same_prompt, on_a_later_prompt):
    world = Scripted()
    for evidence in tries:
        add_rule(world.history, LINE, evidence)
    later = add_rule(world.history, "Smile.")
    assert (objection(world), objection(world, later)) == (on_the_same_prompt, on_a_later_prompt)
