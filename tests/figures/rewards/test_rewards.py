import re
from dataclasses import replace

import pytest

from mapro_core.figures.messages.round import bundles_note, round_network
from mapro_core.figures.rewards.heatmaps import Heatmaps, shown_handoffs
from mapro_core.figures.rewards.pool import pool_blocks
from mapro_core.figures.rewards.round import RoundRewards
from mapro_core.search.chosen_set import choice_of
from mapro_core.search.records import Candidate, Constraints, Demonstrations, Example, PoolJudgement, Selection, Tables
from mapro_core.search.steering.decisions import Decision
from mapro_core.search.steps import Mutated, Scored, Selected, Surveyed
from tests.figures.rounds import (
    ASKING,
    BRIEF,
    BUNDLE,
    COMBINED,
    POOLS,
    READS,
    SELECTION,
    SENDS,
    after,
    mutation,
    steered,
)

WHOLE = BUNDLE + 2
JUDGED = Scored(round=1, judgements=(PoolJudgement("a", POOLS["a"], "x", "in", ("",) * 3, (0.2, 0.9, 0.5), ("",) * 3),))


def rewards(*drafts, steps=(), selection=SELECTION, steering=None):
    history = after([*ASKING[:-1], replace(ASKING[-1], selection=selection), *steps])
    steering = steering or steered()
    return RoundRewards(choice_of(history, steering, 1, drafts), steering, drafts)


def drawn(found):
    return "".join(html for _, html in Heatmaps(found, "Combined", (0,)).blocks())


def test_a_pin_a_ban_and_an_override_each_change_the_choice_before_they_are_applied():
    assert rewards().changes() == []
    assert rewards(Decision("pin", 1)).changes() == [("b", READS, 1)]
    assert rewards(Decision("ban", READS)).changes() == [("a", BUNDLE, BRIEF), ("b", READS, 1)]
    assert rewards(Decision("override", BUNDLE, other=READS, value=0.1)).changes() == [("b", READS, 1)]


def test_the_heatmaps_mark_chosen_and_unscored_cells():
    judged = Tables(COMBINED.nodes, (((None, 1.0), (1.0, 1.0), (1.0, 1.0)),))
    found = rewards(steps=[JUDGED], selection=replace(SELECTION, judged=judged, measured=None))
    marks = {about: state for state, about in re.findall(r'class="cell (\w+)"[^>]*about="([^"]*)"', drawn(found))}
    chosen = dict.fromkeys((f"{BUNDLE}", f"{READS}", f"{BUNDLE} {READS}"), "chosen")
    assert marks == {"0": "inspected", "0 1": "unscored", **chosen}


def test_a_round_in_which_the_judge_was_not_asked_has_no_judged_view():
    assert list(rewards().views) == ["Measured", "Combined"]
    assert "Judged" in rewards(steps=[JUDGED]).views


def test_a_pair_is_marked_in_the_one_cell_that_holds_both_halves():
    assert re.findall(r'about="([^"]*)"[^>]*>[^<]*⇄', drawn(rewards())) == [f"{BUNDLE} {READS}"]
    assert f"#{SENDS} and #{READS} change both ends" in next(pool_blocks(rewards(), (BUNDLE, READS)))[1]


def test_a_bundle_says_what_it_holds_and_how_it_differs():
    history, holds = after(ASKING), f"holds #{BRIEF}, #{SENDS}"
    card = dict(pool_blocks(rewards(), (BUNDLE,)))[f"candidate-{BUNDLE}"]
    assert holds in card and "fixes 2 of 2" in card
    assert bundles_note(history, SELECTION) == f"Bundles of mutations: #{BUNDLE} {holds}."
    start, bundle, _ = round_network(rewards().choice).prompts["a"]
    assert start == "Read.\nWrite."
    assert bundle == f"#{BUNDLE} {holds}.\nAgainst #0:\n+ Be brief.\n+ End with a verdict."


def test_demonstrations_are_shown_as_prompts_and_only_where_there_are_some():
    shown = {"a": Demonstrations(bad=(Example("", "", "Do whatever."),))}
    later = rewards(steps=[Surveyed(round=1, demonstrations=shown), Selected(round=2, selection=SELECTION)])
    later = replace(later, choice=choice_of(later.history, later.standing, 2))
    assert "Bad example\nPrompt: Do whatever.<" in next(pool_blocks(later, (0,)))[1]
    assert "Demonstrations" not in next(pool_blocks(rewards(), (0,)))[1]


def test_a_large_graph_shows_the_handoffs_of_the_inspected_agent():
    edges = tuple((f"agent{n}", "last") for n in range(39))
    assert edges[30] in shown_handoffs(edges, edges[30])
    assert shown_handoffs(edges, ("agent30",)) == [edges[30]]


def test_cells_that_have_left_the_pool_are_marked_until_an_override_brings_them_back():
    cut = [Mutated(round=2, pools={"a": (BUNDLE,)})]
    gone = re.findall(r'class="cell [^"]*gone[^"]*"[^>]*about="(\d+)"', drawn(rewards(steps=cut)))
    assert gone == ["0", f"{BRIEF}"]
    assert rewards(Decision("override", BRIEF, value=1), steps=cut).gone == {0}


def test_a_later_override_does_not_rewrite_a_past_round():
    decided, later = replace(SELECTION, constraints=Constraints()), [Selected(round=2, selection=replace(SELECTION))]
    past = rewards(steps=later, selection=decided, steering=steered(Decision("override", BRIEF, value=1)))
    assert past.reward("Combined", (BRIEF,)).value == 0.5
    assert past.choice.chosen == SELECTION.chosen


@pytest.mark.parametrize("pool", [(0, WHOLE), (WHOLE,)])
def test_a_rollback_leaves_the_other_mutations_chosen_before_any_step_has_bundled_them(pool):
    extra = mutation(WHOLE - 1, "a", "Smile.\nRead.\nWrite.")
    whole = Candidate(WHOLE, "a", "", "bundle", 1, 0, parts=(BRIEF, SENDS, extra.id))
    tables = Tables({"a": (0.2, 1.0)[-len(pool) :], "b": (0.6, 0.8)}, (((1.0, 1.0),) * len(pool),))
    selection = Selection({"a": pool, "b": (1, READS)}, tables, tables, (WHOLE, READS), measured=tables)
    history = after([*ASKING, Selected(round=1, candidates=(extra, whole), selection=selection, asks=(extra.id,))])
    steering = steered(Decision("veto", BRIEF))
    found = RoundRewards(choice_of(history, steering), steering)
    left, reader = found.choice.chosen
    assert (found.history.parts[left], reader) == ((SENDS, extra.id), READS)
    assert len(history.candidates) == left  # The run's own history is as it was.
    _, card = next(pool_blocks(found, (left,)))
    assert f"leave of #{WHOLE}" in card and "Smile." in card and "data-act" not in card
    assert f'class="cell chosen" data-act="inspect" data-about="{left}"' in drawn(found)
    assert round_network(found.choice).prefer["a"] == len(pool)
