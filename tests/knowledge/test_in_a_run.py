"""Refinements are matched against a run's faults before the mutator is paid."""

from dataclasses import replace

import pytest

from mapro_core.knowledge.curating import amend
from mapro_core.knowledge.fitting import refinements_for
from mapro_core.knowledge.harvest import sightings
from mapro_core.knowledge.records import Base, Harvest
from mapro_core.knowledge.refinements import refinements_of
from mapro_core.search.fitted_refinements import FittedRefinement, states
from mapro_core.search.mutations.refinement import for_faults
from mapro_core.search.records import Fault
from mapro_core.search.steering.decisions import Steering
from tests.search.scripted import RULES, Scripted, rows_of, rule
from tests.search.situations import add_scores, search_of


class Naming(Scripted):
    general = False

    def fix(self, number, text, request):
        _, topic, *_, desk = text.rstrip(".").split()
        named = {"lesson": f"{topic} -> {desk}", "general": self.general}
        return [edit | named for edit in super().fix(number, text, request)]


def refinements_from(world, pipeline=None):
    history = world.go()
    base = Base(harvests={"r": Harvest("desk", False, 1, tuple(sightings(world.task, history, Steering(), str)))})
    base = amend(base, refinements_of(base).values(), "approved")
    return refinements_for(refinements_of(base).values(), pipeline or world.pipeline, False)


def refinement(topic, desk, **fields):
    fields = {"when": "These rows go astray.", "names": (f"{topic} -> {desk}",)} | fields
    return FittedRefinement(topic, rule(topic, desk), ("router",), **fields)


def test_a_second_run_fixes_the_same_faults_with_no_call_to_the_mutator():
    second = Naming(refinements=refinements_from(Naming(rounds=1)), rounds=1, seed=1)
    history = second.go()
    assert not second.asked("mutate") and all(rule(*pair) in second.champion["router"] for pair in RULES.items())
    assert all(history.evidence[c.id].fixed for c in history.candidates if c.refinement)


def test_opening_refinements_are_checked_with_the_first_round():
    history = Naming(refinements=(refinement("refund", "billing"),), rounds=1).go()
    assert [(step.round, step.stage) for step in history.steps if step.stage in ("select", "check")] == [
        (0, "select"),
        (1, "select"),
        (1, "check"),
    ]


@pytest.mark.parametrize(
    ("right", "named", "is_offered"),
    [("spam", "not spam", False), ("not spam", "not spam", True), ("not spam", "spam", False), ("IT", "IT", True)],
)
def test_a_rule_is_offered_for_its_own_label_and_never_for_the_opposite(right, named, is_offered):
    class Labelled(Naming):
        rules = {"refund": right, "parcel": "spam", "login": "not spam"}  # noqa: RUF012

    world = Labelled(refinements=(refinement("refund", named),))
    assert bool(for_faults(search_of(world, "mutate"), ())[0]) == is_offered


def test_a_rule_is_not_offered_to_an_agent_that_the_faults_rows_were_routed_past():
    known = refinement("refund", "billing", names=())
    for ran, is_offered in ((("reader",), False), (("reader", "router"), True)):
        world = Naming(refinements=(known,))
        fault = Fault(0, known.when, "reader", add_scores(world, (0, 1), [0.0], agents=ran), 1)
        assert bool(for_faults(search_of(world, "mutate"), [fault])[0]) == is_offered


def test_a_rule_stays_in_its_pipeline_and_a_general_habit_is_adapted_elsewhere():
    world = Naming(rounds=1)
    elsewhere = replace(world.pipeline, name="another desk")
    assert refinements_from(world, elsewhere) == ()
    world = Naming(rounds=1)
    world.general = True
    habits = refinements_from(world, elsewhere)
    second = Naming(refinements=habits, rounds=1)
    history = second.go()
    [sheet] = second.sheets("mutate")
    assert {each["do"] for each in rows_of(sheet, "lessons")} == {habit.text for habit in habits}
    assert {(c.origin, c.refinement) for c in history.candidates if c.edit} == {("mutator", h.id) for h in habits}


def test_a_rule_finds_its_own_rows_when_the_blamer_has_missed_the_fault():
    class Hasty(Naming):
        def blame(self, sheet, request):
            return {"faults": [f for f in super().blame(sheet, request)["faults"] if "parcel" not in f["fault"]]}

    world = Hasty(refinements=(refinement("parcel", "shipping"),), rounds=1)
    history = world.go()
    [found] = (c for c in history.candidates if c.refinement)
    assert all("parcel" in world.task.train_rows[row].inputs["input"] for row in history.faults[found.fault].rows)
    assert rule("parcel", "shipping") in world.champion["router"]


@pytest.mark.parametrize("useless", [refinement("parcel", "billing"), refinement("hotel", "billing")])
def test_a_rule_that_the_rows_contradict_or_never_call_for_costs_no_rollout(useless):
    cold, warm = Naming(rounds=1), Naming(refinements=(useless,), rounds=1)
    assert len(cold.go().trials) == len(warm.go().trials) and cold.champion == warm.champion


def test_a_run_that_no_rule_is_about_asks_just_what_a_run_with_no_base_asks():
    cold, warm = Naming(rounds=2), Naming(refinements=(refinement("hotel", "billing"),), rounds=2)
    assert cold.go().candidates == warm.go().candidates
    assert cold.asked("mutate") and cold.asked("mutate") == warm.asked("mutate")


def test_the_mutator_is_asked_once_a_refinement_has_failed():
    idle = replace(refinement("parcel", "shipping"), text="Parcels matter.", when=rule("parcel", "shipping"))
    world = Naming(refinements=(idle,), rounds=2)
    world.go()
    assert "add “3. Parcels matter.”: fixes 0" in world.asked("mutate")[0].text
    assert rule("parcel", "shipping") in world.champion["router"] and idle.text not in world.champion["router"]


@pytest.mark.parametrize(
    ("prompt", "is_stated"),
    [
        ("Rules:\n3. be  BRIEF\n4. Smile.", True),
        ("Read it. **Be brief!** Then stop.", True),
        ("Do not be brief.", False),
        ("Be brief only on Mondays.", False),
    ],
)
def test_a_text_is_ruled_out_as_a_whole_statement(prompt, is_stated):
    assert states(prompt, "Be brief.") == is_stated


@pytest.mark.parametrize(
    ("name", "rules"), [("ticket -> desk", RULES), ("late parcel -> shipping", {"login": "access"})]
)
def test_a_name_that_a_weak_mutator_gives_to_anything_groups_nothing(name, rules):
    class Parrot(Scripted):
        def fix(self, number, text, request):
            return [edit | {"lesson": name} for edit in super().fix(number, text, request)]

    Parrot.rules = rules
    assert {c.lesson for c in Parrot(rounds=1).go().candidates if c.edit} == {""}
