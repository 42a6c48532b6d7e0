import re
from dataclasses import replace

from mapro_core.data.rows import make_row
from mapro_core.execution.breakdown import Breakdown, Confusion, Part
from mapro_core.execution.rollout import Rollout, Turn
from mapro_core.execution.setbacks import setbacks
from mapro_core.figures.results.details import breakdown_tables, rows_by_outcome, setback_lines
from mapro_core.pipeline.graph import Route
from mapro_core.runs.results.details import PairedResult, RowChange
from tests.figures.rounds import PIPELINE

NOTHING = PairedResult(tested=(), setbacks=(), shares={}, breakdown_before=Breakdown(), breakdown=Breakdown())


def cells(pipeline=PIPELINE, **found):
    html = breakdown_tables(pipeline, replace(NOTHING, **found))
    assert "<x" not in html
    lines = (re.findall("<t[dh]>(.*?)</t[dh]>", line) for line in re.findall("<tr>(.*?)</tr>", html))
    return [[re.sub("<[^>]*>", "", cell) for cell in line] for line in lines]


def change(before, after, *turns):
    return RowChange(make_row({"input": "x"}), Rollout("r", turns, "", before), Rollout("r", (), "", after))


def test_a_plain_score_has_no_breakdown():
    assert breakdown_tables(PIPELINE, NOTHING) == ""


def test_each_field_has_its_score_before_and_after():
    before, after = Breakdown((Part("<x>", 0.2, 5), Part("due", 0.4, 5))), Breakdown((Part("due", 0.6, 5),))
    assert cells(breakdown_before=before, breakdown=after)[1:] == [
        ["due", "40%", "60%", "5"],
        ["&lt;x&gt;", "20%", "", "5"],
    ]


def test_the_confusion_matrix_has_right_labels_down_and_answers_across():
    confusion = (Confusion("no", "(none)", 1), Confusion("no", "yes", 2), Confusion("yes", "yes", 7))
    head, *lines = cells(breakdown=Breakdown(confusion=confusion))
    assert head[1:] == ["no", "yes", "(none)"]
    assert lines == [["no", "·", "2", "1"], ["yes", "·", "7", "·"]]


def test_with_many_labels_the_commonest_mistakes_come_first():
    right = tuple(Confusion(f"l{n}", f"l{n}", 9) for n in range(70))
    confusion = (*right, Confusion("l1", "l2", 1), Confusion("l3", "l4", 5))
    assert cells(breakdown=Breakdown(confusion=confusion))[1:] == [["l3", "l4", "5"], ["l1", "l2", "1"]]


def test_a_branch_has_its_condition_and_its_share():
    routed = replace(PIPELINE, routes=(Route("a", "b", "billing"),))
    assert cells(routed, shares={("a", "b"): 0.25})[1:] == [["a → b", "billing", "25%"]]


def test_unscored_rows_and_rows_that_still_fail_are_listed_too():
    tested = (change(1, 1), change(0, 1), change(0.5, 0.5), change(1, None), change(1, 0))
    found = rows_by_outcome(replace(NOTHING, tested=tested))
    assert [(name, tested.index(only)) for name, (only,) in found.items()] == [
        ("Broken", 4),
        ("Unscored", 3),
        ("Fixed", 1),
        ("Still fails", 2),
    ]


def test_a_setback_says_whether_it_still_befalls_the_champion_and_quotes_the_provider_only_on_request():
    refused = change(0, 1, Turn("a", "", "", "refused", refusal="It names Ada."))
    result = replace(NOTHING, tested=(refused,), setbacks=tuple(setbacks([refused.before])))
    (line,) = setback_lines(result)
    assert all(words in line for words in ("1 row was refused (a)", "Ada", "Reword the prompt", "champion: 0 of 1"))
    assert "Ada" not in setback_lines(result, with_detail=False)[0]
