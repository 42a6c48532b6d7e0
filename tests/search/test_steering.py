import pytest

from mapro_core.search.lab import MutationCase
from mapro_core.search.selection import choose
from mapro_core.search.steering import Decision, Steering
from tests.search.scripted import FIX, Scripted

both_methods = pytest.mark.parametrize("method", ["mapro", "paper"])


def reviewed(world, mode, decide):
    decisions = []
    while not (history := world.go(steering := Steering(mode, tuple(decisions)))).finished:
        waiting = steering.waiting(history)
        assert waiting
        if mode == "all":
            assert not {history.candidates[i].text for i in waiting} & set(world.ran)
        assert not set(waiting) & history.adopted
        for i in waiting:
            kind, text = decide(history.candidates[i])
            decisions.append(Decision(kind, i, text, id=len(decisions) + 1))
    return history


@both_methods
@pytest.mark.parametrize("mode", ["all", "adopted"])
def test_nothing_undecided_is_run_or_adopted(method, mode):
    history = reviewed(Scripted(method=method), mode, lambda c: ("accept", ""))
    assert FIX in history.prompts(history.champion)["b"]


@both_methods
@pytest.mark.parametrize("mode", ["all", "adopted"])
def test_a_vetoed_edit_never_comes_back_and_the_mutator_hears_why(method, mode):
    world = Scripted(method=method, rounds=3)
    history = reviewed(world, mode, lambda c: ("veto", "Too curt.") if c.edit.new == FIX else ("accept", ""))
    assert not any(FIX in history.candidates[i].text for i in history.adopted if history.candidates[i].agent == "b")
    assert "it repeats a vetoed edit" in {c.stopped for c in history.candidates}
    assert any(isinstance(case, MutationCase) and "Too curt." in repr(case.vetoes) for case, *_ in world.cases)


@both_methods
@pytest.mark.parametrize("mode", ["all", "adopted"])
def test_an_edited_mutation_takes_the_place_of_the_proposal(method, mode):
    typed = f"Think hard. {FIX}"
    world = Scripted(method=method, rounds=1)
    history = reviewed(world, mode, lambda c: ("edit", typed) if c.edit.new == FIX else ("veto", ""))
    assert history.prompts(history.incumbent)["b"] == typed


def test_switching_review_off_lets_waiting_mutations_through_for_good():
    world = Scripted()
    assert Steering("all").waiting(world.go(Steering("all")))
    assert not Steering("all").waiting(world.go(steps=1))


def test_a_veto_of_an_adopted_edit_rolls_it_back():
    world = Scripted()
    while (history := world.go(steps=1)).incumbent == history.start:
        pass
    history = world.go(Steering("none", (Decision("veto", history.incumbent[1], id=1),)), steps=1)
    assert history.prompts(history.incumbent)["b"] == "Think."


def test_pins_bans_and_overrides_change_the_selection():
    history = Scripted(method="paper", rounds=1).go()
    selection = history.selection
    best, other = selection.chosen[1], selection.pools["b"][-1]

    def chosen(*decision, **fields):
        return choose(history, Steering("none", (Decision(*decision, **fields),)), selection)[1]

    assert chosen("pin", other) == other
    assert chosen("ban", best) != best
    assert chosen("override", other, value=1.0) == other
    assert chosen("override", best, value=0.0) != best


def test_a_persons_blame_and_prompt_reach_the_search():
    world = Scripted(rounds=2)
    world.go(steps=1)
    decisions = (Decision("blame", 0, "It rambles.", id=1), Decision("write", 1, f"Mine. {FIX}", id=2))
    world.go(Steering("none", decisions))
    assert any(isinstance(c, MutationCase) and c.agent == "a" and "It rambles." in c.blames for c, *_ in world.cases)
    assert f"Mine. {FIX}" in world.ran
