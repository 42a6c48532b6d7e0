"""When a selection is made, and what breaks its ties."""

from mapro_core.search.records import Check, HandoffJudgement, PoolJudgement
from mapro_core.search.stages.select import select_by_belief, select_by_judge
from mapro_core.search.steering import review_limits
from mapro_core.search.steering.decisions import Steering
from mapro_core.search.steps import Checked, Scored, Tried
from tests.search.scripted import Scripted
from tests.search.situations import add_rule, add_scores, search_of
from tests.search.steering.test_steering import steering

RIVALS = {"reader": {"candidates": ("Read.",)}, "router": {"candidates": ("Route.",)}}
POOLS = {"reader": (0, 2), "router": (1, 3)}


def judged(reader, router, handoff, **options):
    """A world in which the judge has given these scores to two candidates of each agent."""
    world = Scripted(agents=RIVALS, mutations=False, **options)
    world.go(until="review")
    pools = (
        PoolJudgement(name, POOLS[name], "", "", (), its, ()) for name, its in (("reader", reader), ("router", router))
    )
    table = HandoffJudgement("reader", "router", *POOLS.values(), handoff, ())
    world.history.add(Scored(round=1, judgements=tuple(pools), handoff_judgements=(table,)))
    return world


def test_there_is_no_new_selection_until_something_has_happened_such_as_a_lost_check():
    world = Scripted()
    history = world.go(until="select")
    assert select_by_belief(search_of(world)) is None
    history.add(Checked(round=1, check=Check(history.incumbent, 12, 0.5, 0.1, "lost")))
    assert select_by_belief(search_of(world))


def test_a_pool_that_the_judge_gave_only_zeros_leaves_the_other_choices_to_the_judge():
    world = judged((0.0, 0.0), (0.2, 0.9), ((0.0, 0.0), (0.0, 0.0)), method="paper")
    assert select_by_judge(search_of(world)).incumbent == (0, 3)


def test_what_the_judge_sees_in_a_pair_of_candidates_shows_in_their_handoffs_rewards():
    world = judged((0.5, 0.5), (0.5, 0.5), ((0.1, 0.9), (0.9, 0.1)))
    (neither, router_only), (reader_only, both) = select_by_belief(search_of(world)).selection.combined.handoffs[0]
    assert min(router_only, reader_only) > 1.5 * max(neither, both)


def test_an_override_of_1_wins_its_tie_with_the_best_candidate_unless_that_builds_on_it():
    def chosen(is_built_on):
        world = Scripted()
        history = world.go(until="survey")
        favourite = add_rule(history, "A.")
        best = add_rule(history, "B.", parent=favourite if is_built_on else 1)
        history.incumbent = (0, best)
        add_scores(world, (0, best), [1.0] * 20)
        add_scores(world, (0, favourite), [0.0] * 20)
        history.add(Tried(round=1))
        decided = steering("none", ("override", favourite, "", None, 1.0))
        _, router = select_by_belief(search_of(world, steering=decided)).selection.chosen
        return {favourite: "favourite", best: "best"}[router]

    assert (chosen(is_built_on=False), chosen(is_built_on=True)) == ("favourite", "best")


def test_the_papers_choice_asks_about_no_more_mutations_than_a_review_has_room_for(monkeypatch):
    monkeypatch.setattr(review_limits, "MOST_IN_A_ROUND", 1)
    world = Scripted(method="paper")
    history = world.history
    history.pools = {"reader": (0, add_rule(history, "A.", parent=0)), "router": (1, add_rule(history, "B."))}
    scores = {"reader": (0.1, 0.6), "router": (0.1, 0.9)}
    judgements = (PoolJudgement(name, pool, "", "", (), scores[name], ()) for name, pool in history.pools.items())
    history.add(Scored(round=1, judgements=tuple(judgements)))
    selected = select_by_judge(search_of(world, steering=Steering("adopted")))
    assert (selected.asks, selected.selection.deferred) == ((3,), (2,))
