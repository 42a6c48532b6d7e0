import re

import numpy as np
import pytest

from mapro_core.errors import InputError
from mapro_core.figures.lessons.catalog import lessons, lettered, random_network
from mapro_core.figures.lessons.export import exercises
from mapro_core.figures.lessons.work import SHAPES, cells, growth, shaped
from tests.inference.networks import best_product, product

GUIDED = [key for key, lesson in lessons().items() if lesson.network]


def told(key, edits=None):
    return lessons()[key].walk_through(lessons()[key].network.edited(edits or {}))


def tables(section):
    """Each table of a printed exercise: its caption and its rows of cells."""
    for caption, body in re.findall(r"<table>(?:<caption>(.*?)</caption>)?(.*?)</table>", section):
        yield caption, [re.findall(r"<td>(?:<b>)?(.*?)<", row) for row in body.split("<tr>")[2:]]


@pytest.mark.parametrize("key", GUIDED)
def test_greed_loses_in_each_lesson_and_every_note_has_its_step(key):
    walkthrough = told(key)
    assert walkthrough.result.ranking[0].tags == ["max-product"]
    assert sum(bool(frame.note) for frame in walkthrough.frames) == len(lessons()[key].notes)
    assert not any("{" in frame.note for frame in walkthrough.frames)


def test_the_diamond_solved_as_a_tree_promises_a_score_that_no_set_has():
    walkthrough = told("diamond")
    assert "promises 0.34, but one copy takes logic and the other feel" in walkthrough.frames[0].note
    assert walkthrough.result.ranking[0].score == "0.202"


def test_the_set_with_the_best_average_holds_the_zero():
    assert told("zero").frames[0].note.endswith("belongs to prose, strict and plain; their product is 0.")


def test_what_each_lesson_asks_the_learner_to_try_can_be_done():
    assert told("chain", {"3 0 0": 0.8}).result.ranking[0].tags == ["max-product", "greedy"]
    assert told("tree", {"3 1": 0.1}).agents[0].chosen != told("tree").agents[0].chosen
    agreed = told("diamond", {"7 1 1": 0.1})
    assert f"both copies take logic and score {agreed.result.ranking[0].score}" in agreed.frames[0].note
    assert "all of them score 0" in told("zero", {f"4 {i} {j}": 0 for i in (0, 1) for j in (0, 1)}).result.sentence


def test_a_tie_between_an_agents_own_rewards_is_not_held_against_greed():
    result = told("chain", {"0 0": 0.7}).result
    assert result.ranking[0].tags == ["max-product", "greedy"]
    assert "scores the same here" in result.sentence


def test_work_grows_with_the_largest_clique():
    assert {shape: cells(shape, 7, 3) for shape in SHAPES} == {
        "Chain": 6 * 9 + 3,
        "Tree": 6 * 9 + 3,
        "Diamonds": 4 * 27 + 2 * 9 + 3,
        "Every pair": sum(3**n for n in range(1, 8)),
    }
    chart = growth("Every pair", 7, 3)
    assert chart.callouts[0].text == "7 agents\n2,187 sets\n3,279 cells"
    assert chart.series[1].points[-1].x == 13  # The solver's clique limit ends the line.


@pytest.mark.parametrize("key", GUIDED)
def test_the_answer_key_solves_the_printed_tables_and_the_sheet_is_blank(key):
    network = lessons()[key].network
    sheet, answers = (page.split("<section>")[1:] for page in exercises("Title", network, seed=7, number=2))
    assert len(sheet) == len(answers) == 2
    for asked, answered in zip(sheet, answers, strict=True):
        given = {caption: np.array(rows, dtype=float) for caption, rows in tables(asked) if caption}
        nodes, edges = {n: given[n][0] for n in network.nodes}, {(a, b): given[f"{a} → {b}"] for a, b in network.edges}
        *_, (_, [best]), (_, [greedy]) = tables(answered)
        chosen = {name: network.labels[name].index(label) for name, label in zip(nodes, best, strict=False)}
        assert product(nodes, edges, chosen) == best_product(nodes, edges) == pytest.approx(float(best[-1]), rel=0.006)
        assert float(greedy[-1]) < float(best[-1])
        assert {cell for caption, rows in tables(asked) if not caption for row in rows for cell in row} == {"&nbsp;"}


def test_a_seed_fixes_the_exercises():
    network = lessons()["chain"].network
    first, again, other = (exercises("Title", network, seed).sheet.partition("<section>")[2] for seed in (1, 1, 2))
    assert first == again != other


def test_names_stay_text_in_exercises():
    network = random_network(lettered(["<img src=x>", "<u>"], 2), [("<img src=x>", "<u>")], 0)
    for page in exercises("<u>", network, 0, 1):
        assert "&lt;img src=x&gt;" in page
        assert not re.search("<img|<u>", page)


def test_a_graph_too_large_for_paper_is_refused():
    names, edges = shaped("Chain", 30)
    with pytest.raises(InputError, match="too large to work by hand"):
        exercises("Title", random_network(lettered(names, 5), edges, 0), 0)
