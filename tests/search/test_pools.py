"""Which mutations are tried, offered and bundled."""

from dataclasses import replace

from mapro_core.search.pools import next_pools, on_offer, token_prices, untried
from mapro_core.search.records import Evidence, Fault
from mapro_core.search.steering import review_limits
from mapro_core.search.steering.decisions import Steering
from tests.search.scripted import Scripted
from tests.search.situations import DID_NOTHING, WORKED, add_rule, add_scores, search_of


def pool_of(world):
    """The mutations in each candidate of the router's pool."""
    pools, _ = next_pools(search_of(world))
    return [world.history.parts[i] for i in pools["router"]]


def test_when_every_mutation_is_reviewed_an_undecided_one_is_not_due():
    world = Scripted()
    mutation = add_rule(world.history, "A.")
    world.history.pools["router"] += (mutation,)
    assert [untried(search_of(world, steering=Steering(review))) for review in ("adopted", "all")] == [[mutation], []]


def test_a_mutation_is_offered_only_if_it_worked_and_lost_no_check():
    world = Scripted()
    good, _, refuted = (
        add_rule(world.history, *each) for each in (("A.", WORKED), ("B.", DID_NOTHING), ("C.", WORKED))
    )
    world.history.refuted.add(refuted)
    assert on_offer(search_of(world)) == ([good], ())


def test_the_answer_to_a_persons_own_fault_is_reviewed_before_larger_fixes(monkeypatch):
    monkeypatch.setattr(review_limits, "MOST_IN_A_ROUND", 1)
    world = Scripted()
    world.history.faults[0] = Fault(0, "Mine.", "router", (), 1, decision=1)
    larger, own = (
        add_rule(world.history, "A.", WORKED),
        add_rule(world.history, "B.", replace(WORKED, share=0.01), fault=0),
    )
    assert on_offer(search_of(world, steering=Steering("adopted"))) == ([own], (larger,))


def test_a_pool_has_all_mutations_together_the_surest_and_each_alone_as_far_as_there_is_room():
    def pool(size):
        world = Scripted(pool_size=size)
        for line, evidence in (("A.", WORKED), ("B.", WORKED), ("C.", replace(WORKED, fixed=("a",)))):
            add_rule(world.history, line, evidence)
        return pool_of(world)

    assert pool(3) == [(), (2, 3, 4), (2, 3)]
    assert sorted(pool(9)[3:]) == [(2,), (3,), (4,)]


def test_a_longer_candidate_pays_for_its_tokens():
    world = Scripted()
    short, long = add_rule(world.history, "A."), add_rule(world.history, "word " * 400)
    prices = token_prices(search_of(world), {"router": (1, short, long)})["router"]
    assert 0 == prices[0] > prices[1] > prices[2]


def test_an_adopted_mutation_that_turns_out_to_harm_is_offered_for_removal():
    world = Scripted()
    harmful = add_rule(world.history, "A.", Evidence(True, (), ()))
    world.history.incumbent = (0, harmful)
    add_scores(world, (0, 1), [1.0] * 30)
    add_scores(world, (0, harmful), [0.0] * 30)
    assert pool_of(world) == [(harmful,), ()]


def test_a_prompt_that_a_person_wrote_competes_just_as_they_wrote_it():
    world = Scripted()
    adopted = add_rule(world.history, "A.", WORKED)
    own = add_rule(world.history, "Mine.", WORKED, origin="person")
    world.history.incumbent = (0, adopted)
    assert {(own,), (adopted, own)} <= set(pool_of(world))
