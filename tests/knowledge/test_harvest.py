from dataclasses import replace

import pytest

from mapro_core.knowledge.harvest import changed_text, sightings
from mapro_core.search.fitted_refinements import FittedRefinement
from mapro_core.search.methods.catalog import METHODS
from mapro_core.search.steering.decisions import Decision, Steering
from tests.search.scripted import RULES, Scripted, rule

LESSON = FittedRefinement("k1", "Mind the gap.", ("reader", "router"))
WARNING = FittedRefinement("k2", "Use your imagination.", ("reader", "router"), avoid=True)


@pytest.fixture(scope="module")
def world():
    world = Scripted(rounds=1)
    world.go()
    return world


def test_each_rule_is_one_refinement_and_the_bundles_that_hold_them_are_none(world):
    history = world.history
    found = list(sightings(world.task, history, Steering(), str))
    assert any(candidate.origin == "bundle" for candidate in history.candidates)
    assert {history.candidates[each.candidate].origin for each in found} == {"mutator"}
    assert sorted(each.text for each in found) == sorted(rule(*pair) for pair in RULES.items())
    assert all(each.outcome == "adopted" and each.effect.mean > 0 for each in found)


@pytest.mark.parametrize("kind", ["examples", "tidy", "variant"])
def test_a_mutation_that_teaches_nothing_new_is_no_refinement(world, kind):
    history = world.history.draft()
    found = history.candidates[next(iter(history.evidence))]
    assert changed_text(history, found.id)
    history.candidates[found.id] = replace(found, edit=replace(found.edit, kind=kind))
    assert changed_text(history, found.id) is None


def test_a_veto_counts_once_however_many_mutations_share_the_wording(world):
    history = world.history.draft()
    found = history.candidates[next(iter(history.evidence))]
    again = replace(found, id=len(history.candidates))
    history.add_candidate(again)
    history.steps = [*history.steps, replace(history.steps[-1], candidates=(again,))]
    seen = sightings(world.task, history, Steering(decisions=(Decision("veto", found.id),)), str)
    assert [each.candidate for each in seen if each.outcome == "vetoed"] == [found.id]


@pytest.mark.parametrize("method", METHODS)
def test_only_the_default_method_takes_entries(method):
    world = Scripted(refinements=(LESSON, WARNING), method=method, rounds=1)
    world.go()
    sent = "".join(request.text for request in world.requests)
    assert (LESSON.text in sent, WARNING.text in sent) == (method == "mapro",) * 2
