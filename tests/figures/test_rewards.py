import re
from dataclasses import replace

from mapro_core.figures.messages_round import bundles_note, round_board
from mapro_core.figures.rewards import Heatmaps, shown_handoffs
from mapro_core.figures.rewards_pool import pool_blocks
from mapro_core.figures.rewards_round import RoundRewards
from mapro_core.search.records import Demonstrations, Example, PoolJudgement, Tables
from mapro_core.search.steering import Decision, Steering
from mapro_core.search.steps import Scored, Surveyed
from tests.figures.rounds import ASKING, BRIEF, BUNDLE, COMBINED, POOLS, READS, SELECTION, SENDS, after

JUDGED = Scored(round=1, judgements=(PoolJudgement("a", POOLS["a"], "x", "in", ("",) * 3, (0.2, 0.9, 0.5), ("",) * 3),))


def rewards(*drafts, steps=(), selection=SELECTION):
    history = after([*ASKING, *steps])
    return RoundRewards(history, history.rounds[1], selection, Steering(), drafts)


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
    start, bundle, _ = round_board(history, SELECTION).prompts["a"]
    assert start == "Read.\nWrite."
    assert bundle == f"#{BUNDLE} {holds}.\nAgainst #0:\n+ Be brief.\n+ End with a verdict."


def test_demonstrations_are_shown_as_prompts_and_only_where_there_are_some():
    shown = {"a": Demonstrations(bad=(Example("", "", "Do whatever."),))}
    later = rewards(steps=[Surveyed(round=1, demonstrations=shown), Scored(round=2)])
    assert (
        "Bad example\nPrompt: Do whatever.<"
        in next(pool_blocks(replace(later, round=later.history.rounds[2]), (0,)))[1]
    )
    assert "Demonstrations" not in next(pool_blocks(rewards(), (0,)))[1]


def test_a_large_graph_shows_the_handoffs_of_the_inspected_agent():
    edges = tuple((f"agent{n}", "last") for n in range(39))
    assert edges[30] in shown_handoffs(edges, edges[30])
    assert shown_handoffs(edges, ("agent30",)) == [edges[30]]
