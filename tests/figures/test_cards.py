import re
from dataclasses import replace

from mapro_core.figures.blames import blame_graph
from mapro_core.figures.cards import Deck
from mapro_core.figures.palette import agent_colours
from mapro_core.figures.rewards import Heatmaps, shown_handoffs
from mapro_core.figures.rewards_round import RoundRewards
from mapro_core.pipeline.graph import Agent, Pipeline
from mapro_core.search.history import History
from mapro_core.search.records import Blame, Candidate, Edit, PoolJudgement, Selection, Step, Tables
from mapro_core.search.steering import Decision, Steering

PIPELINE = Pipeline("p", (Agent("a", "Read."), Agent("b", "Decide.")), (("a", "b"),), "b")
POOLS = {"a": (0, 2), "b": (1, 3)}
MUTATE = Step(
    0,
    "mutate",
    pools=POOLS,
    candidates=(
        Candidate(2, "a", "Read. Be brief.", "mutator", 0, 0, Edit("add", new="Be brief.")),
        Candidate(3, "b", "Decide. Be firm.", "knowledge", 0, 1, Edit("add", new="Be firm."), blame=0, refinement="e1"),
        Candidate(4, "a", "Read.", "mutator", 0, 0, stopped="the reply was cut off"),
    ),
    blames=(Blame(0, "b", None, "It hedged.", None, 0),),
)
COMBINED = Tables({"a": (0.5, 0.9), "b": (0.8, 0.6)}, (((1.0, 1.0), (1.0, 1.0)),))
SELECTION = Selection(POOLS, replace(COMBINED, handoffs=(((1.0, None), (1.0, 1.0)),)), COMBINED, (2, 1))
JUDGED = PoolJudgement("a", (0, 2), "row", "in", ("x", "y"), (0.5, 0.9), ("", ""))


def rewards(*drafts):
    history = History(PIPELINE, [MUTATE, Step(1, "select", judgements=(JUDGED,), selection=SELECTION)])
    return RoundRewards(history, history.rounds[1], SELECTION, Steering(), drafts)


def test_cards_come_by_agent_with_the_most_blamed_first():
    deck = Deck(History(PIPELINE, [MUTATE]), Steering("all"), 0)
    cards = dict(deck.blocks(deck.proposed))
    assert list(cards) == ["agent-b", "card-3", "agent-a", "card-2"]
    for words in ("+2 words", "It hedged.", "From the knowledge base"):
        assert words in cards["card-3"]
    assert "Save to knowledge" in cards["card-2"]
    stopped = dict(deck.blocks(deck.stopped))["card-4"]
    assert "the reply was cut off" in stopped
    assert "<button" not in stopped


def test_when_only_adoptions_are_reviewed_only_those_cards_are_shown():
    deck = Deck(History(PIPELINE, [MUTATE, Step(1, "select", asks=(2,))]), Steering("adopted"), 0)
    cards = dict(deck.blocks(deck.proposed))
    assert list(cards) == ["agent-a", "card-2"]
    assert "About to be adopted" in cards["card-2"]


def test_a_pin_a_ban_and_an_override_each_change_the_choice_before_they_are_applied():
    assert rewards().changes() == []
    assert rewards(Decision("pin", 3)).changes() == [("b", 1, 3)]
    assert rewards(Decision("ban", 2)).changes() == [("a", 2, 0)]
    assert rewards(Decision("override", 2, other=1, value=0.1)).changes() == [("b", 1, 3)]


def test_the_heatmaps_mark_chosen_and_unscored_cells():
    drawn = "".join(html for _, html in Heatmaps(rewards(), "Combined", (0,)).blocks())
    marks = {about: state for state, about in re.findall(r'class="cell (\w+)"[^>]*about="([^"]*)"', drawn)}
    assert marks == {"0": "inspected", "2": "chosen", "1": "chosen", "2 1": "chosen", "0 3": "unscored"}


def test_a_large_graph_shows_the_handoffs_and_blames_that_matter():
    names = [f"agent{n}" for n in range(40)]
    edges = tuple((name, names[-1]) for name in names[:-1])
    assert edges[30] in shown_handoffs(edges, edges[30])
    assert shown_handoffs(edges, (names[30],)) == [edges[30]]
    pipeline = Pipeline("p", tuple(Agent(name, "Do.") for name in names), edges, names[-1])
    dot, links = blame_graph(pipeline, [Blame(7, names[30], names[-1], "Vague.", 0, 0)])
    assert links == {"n0": 7, "n0->n1": 7}
    assert re.findall(r"agent\d+", dot)[::2] == [names[30], names[-1]]
    assert f'n0 [fillcolor="{agent_colours(names)[names[30]]}"]' in dot
