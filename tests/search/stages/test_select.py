"""When a selection is made, and what breaks its ties."""

from mapro_core.search.records import Check, HandoffJudgement, PoolJudgement
from mapro_core.search.stages.select import select_by_belief, select_by_judge
from mapro_core.search.steps import Checked, Scored
from tests.search.scripted import Scripted
from tests.search.situations import search_of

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
