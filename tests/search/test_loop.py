from dataclasses import replace

import pytest

from mapro_core.search.history import History
from mapro_core.search.lab import BlameCase, Ruling
from mapro_core.search.methods.catalog import METHODS
from mapro_core.search.plan import forecast
from mapro_core.search.records import Edit, Estimate
from mapro_core.search.steering import Steering
from mapro_core.search.task import Refinement
from tests.search.scripted import FIX, Scripted

every_method = pytest.mark.parametrize("method", METHODS)


class Hopeless(Scripted):
    def score(self, prompts, row):
        return 0.0


@every_method
def test_the_broken_agent_is_fixed_and_the_gain_is_shown_on_test_rows(method):
    history = Scripted(method=method).go()
    assert FIX in history.prompts(history.champion)["b"]
    assert (history.test.before, history.test.after) == (0, 1)
    assert history.test.interval[0] > 0.8


@every_method
def test_no_adviser_sees_a_validation_or_test_row(method):
    world = Scripted(method=method)
    world.go()
    shown = repr(world.cases)
    assert "train row" in shown
    assert "validation" not in shown and "test" not in shown


@every_method
@pytest.mark.parametrize("more", [0, 7, 60, 333])
def test_any_accepted_budget_covers_a_round_and_the_test(method, more):
    least = forecast(Hopeless(method=method).task).least_calls
    world = Hopeless(method=method, budget=least + more, patience=99)
    history = world.go()
    assert len(world.paid) <= least + more
    assert history.selection and history.test.rows == len(world.task.test_rows)


@every_method
def test_a_search_rebuilt_from_its_steps_goes_on_the_same_way(method):
    unbroken, broken = Scripted(method=method, budget=600), Scripted(method=method, budget=600)
    while not broken.go(steps=1).finished:
        broken.history = History(broken.pipeline, broken.history.steps)
    assert broken.history.steps == unbroken.go().steps


def test_blames_run_against_the_handoffs_and_land_on_the_broken_agent():
    world = Scripted(rounds=1)
    history = world.go()
    assert [case.turn.agent for case, *_ in world.cases if isinstance(case, BlameCase)] == ["c", "b"]
    assert [(b.agent, b.accuser) for b in history.blames] == [("c", None), ("b", "c")]


@pytest.mark.parametrize("method", ["mapro", "paper"])
def test_a_pipeline_that_passes_every_row_stops_early_and_says_why(method):
    history = Scripted({"a": FIX, "b": FIX}, method=method).go()
    assert history.stopped.startswith("nothing left to fix")
    assert history.champion == history.start and history.test.interval == (0, 0)


def test_a_search_where_every_row_fails_still_moves_and_claims_nothing():
    history = Hopeless().go()
    assert history.incumbent != history.start
    assert history.champion == history.start


def test_the_paper_stops_after_three_rounds_without_gain():
    history = Hopeless(method="paper", budget=5000).go()
    assert history.stopped.startswith("stalled") and history.rounds[-1].number == 3


def test_the_ablation_shows_the_judge_no_demonstrations():
    assert Scripted(method="paper").go().demonstrations["b"].good
    assert not Scripted(method="paper", demonstrations=False).go().demonstrations


def test_fixed_pools_are_searched_without_the_mutator():
    given = {"b": {"candidates": ("Guess.", f"Think. {FIX}", "Hum.")}}
    history = Scripted(agent_fields=given, mutations=False).go()
    assert history.prompts(history.champion)["b"] == f"Think. {FIX}"
    assert {c.origin for c in history.candidates} == {"start", "given"}


def test_a_locked_agent_is_never_changed():
    history = Scripted(agent_fields={"b": {"locked": True, "candidates": (FIX,)}}, rounds=3).go()
    assert [c.text for c in history.candidates if c.agent == "b"] == ["Think."]


@pytest.mark.parametrize("verdict", [0.05, None])
def test_a_judge_that_lies_or_is_mute_is_overruled_by_measurement(verdict):
    class Liar(Scripted):
        def judge_pool(self, case):
            self.asked(case)
            return Ruling(tuple(verdict if FIX in p else verdict and 0.9 for p in case.prompts), ())

    history = Liar().go()
    assert FIX in history.prompts(history.champion)["b"]


@pytest.mark.parametrize("method", ["mapro", "paper"])
def test_unscored_validation_rows_that_could_reverse_the_outcome_keep_the_champion(method):
    class Silent(Scripted):
        def score(self, prompts, row):
            return None if row.id.startswith("validation") and row.id[-1] != "2" else super().score(prompts, row)

    history = Silent(method=method).go()
    assert FIX in history.prompts(history.incumbent)["b"]
    assert history.champion == history.start


def test_a_rule_in_the_middle_of_a_long_prompt_survives_ten_rounds():
    filler = 'Keep {"a": {"b": 1}} as it is.\n  - an  indented line\n' * 55
    prompt = f"{filler}Never name a price.\n{filler}"
    history = Hopeless({"a": prompt, "b": "Answer."}, method="paper", rounds=10, patience=99, budget=9000).go()
    assert len(history.rounds) == 11
    assert all(c.text.startswith(prompt.rstrip()) for c in history.candidates if c.agent == "a")


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (Edit("delete", "Use {question}."), "drops the placeholder {question}"),
        (Edit("add", new="See {context}."), "invents the placeholder {context}"),
        (Edit("add", new="word " * 200), "not a small edit"),
        (Edit("add", new="Mind the row 0 about purple walrus0 migration."), "copies"),
        (Edit("replace", "<keep>Be kind.</keep>", "Be rude."), "protected"),
        (Edit("replace", "Not there.", "New."), "changes nothing"),
        (None, "changes nothing"),
    ],
)
def test_a_guard_stops_a_bad_mutation_before_it_runs(edit, reason):
    world = Hopeless({"a": "Use {question}. Be brief.\n<keep>Be kind.</keep>"}, rounds=1)
    world.edit = lambda case: edit
    world.task = replace(world.task, splits=replace(world.task.splits, train=world.task.splits.train[:1]))
    history = world.go()
    assert history.candidates[1:] and all(reason in c.stopped for c in history.candidates[1:])
    assert set(world.ran) == {history.candidates[0].text}


def test_an_approved_refinement_enters_the_pool_and_its_effect_flows_back():
    lesson = Refinement("r1", FIX, ("b",), prior=Estimate(0.1, 0.05))
    world = Scripted(refinements=(lesson, Refinement("r2", "Shout.", ("b",), avoid=True)))
    world.edit = lambda case: Edit("add", new=f"Note {case.draw}.")
    history = world.go()
    seeded = next(c for c in history.candidates if c.refinement)
    assert (seeded.origin, seeded.refinement) == ("knowledge", "r1") and seeded.id in history.lineages[
        history.champion[1]
    ]
    assert history.effects[seeded.id].mean > 0.3
    assert any(getattr(case, "avoid", ()) == ("Shout.",) for case, *_ in world.cases)


def test_finishing_on_request_goes_straight_to_the_final_checks():
    world = Scripted()
    done = len(world.go(steps=6).steps)
    history = world.go(Steering(finish=True))
    assert {step.stage for step in history.steps[done:]} <= {"stop", "check", "test"}
    assert history.stopped == "finished on request"


def test_proposing_a_dropped_candidate_again_brings_it_back():
    world = Hopeless({"a": "Go."}, method="paper", rounds=2, pool_size=2)
    world.edit = lambda case: Edit("add", new="Hum.")
    history = world.go()
    assert [c.stopped for c in history.candidates[1:]] == [None, "it duplicates another candidate"]
    assert history.rounds[2].selection.pools == {"a": (0, 1)}


def test_copies_of_a_test_row_count_once():
    world = Scripted()
    world.task = replace(world.task, splits=replace(world.task.splits, test=world.task.splits.test[:2] * 20))
    test = world.go().test
    assert (test.rows, test.after) == (2, 1) and test.interval[0] < 0


def test_a_judge_that_gives_no_scores_is_asked_about_one_pool_at_a_time():
    class Mute(Scripted):
        def judge_pool(self, case):
            self.asked(case)
            return Ruling((None,) * len(case.prompts), ())

    world = Mute(rounds=7, patience=99)
    world.edit = lambda case: Edit("add", new=f"Note {case.draw}.")
    asked = [(turn.number, *turn.judgements) for turn in world.go().rounds if turn.judgements]
    assert asked == [(1, "a"), (4, "b"), (7, "c")]
    assert not any(turn.handoff_judgements for turn in world.history.rounds)


def test_candidates_that_the_judge_scores_all_alike_are_measured_before_they_are_dropped():
    class Flat(Scripted):
        def judge_pool(self, case):
            self.asked(case)
            return Ruling((0.0,) * len(case.prompts), ())

    history = Flat(budget=300).go()
    assert "try" in [step.stage for step in history.rounds[1].steps]
