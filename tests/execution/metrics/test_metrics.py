import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mapro_core.data.rows import make_row
from mapro_core.errors import InputError
from mapro_core.execution.metrics.catalog import make_metric, rubric_checks, storable
from mapro_core.execution.metrics.equivalence import Equivalence
from mapro_core.execution.rollout import Turn
from tests.execution.scripted import ROWS, ScriptedClient


def grade(spec, output, target, others=(), turns=(), client=None):
    rows = [make_row({"text": "task"}, each) for each in (target, *others)]
    return make_metric(spec, rows, client)(rows[0], output, turns)


@pytest.mark.parametrize(
    ("metric", "output", "target", "score"),
    [
        ("exact", "  Paris.\n", "paris", 1),
        ("exact", "It is Paris", "Paris", 0),
        ("exact", "Berne", ["Bern", "Berne"], 1),
        ("exact", "51", 51.0, 1),
        ("exact", "7", "007", 0),
        ("exact", '{"b": 2,\n"a": 1}', {"a": 1, "b": 2}, 1),
        ("number", "14", "4", 0),
        ("number", "It costs $1,000.", "1000", 1),
        ("number", r"\boxed{1{,}000}", "1,000", 1),
        ("number", "4, or rather 5", "4", 0),
        ("number", "1,2,3", "3", 0),
        ("number", "10-4 = 6", "6", 1),
        ("number", "It is -$4", "4", 0),
        ("number", "\u22124.50", -4.5, 1),
        ("number", "3/4", ".75", 1),
        ("number", r"\frac{1}{3}", "0.333333", 1),
        ("number", "1000001", "1000000", 0),
        ("number", "The total is 12.So be it.7", "7", 1),
        ("number", "1/0 or " + "9" * 5000, "1", 0),
        ("number", "four", "4", 0),
        ("f1", "The Eiffel Tower!", "eiffel tower", 1),
        ("f1", "red car", ["blue", "red bus"], 0.5),
        ("f1", "3.5", "35", 0),
        ("f1", "", "the", 0),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_output_gets_its_score(metric, output, target, score):
    assert grade(metric, output, target).score == score


@pytest.mark.parametrize(
    ("output", "labels", "score"),
    [
        ("**Positive.**", ["positive", "negative"], 1),
        ("positive, not negative", ["positive", "negative"], 1),
        ("I know nothing", ["no", "yes"], 0),
        ("This is not spam", ["not spam", "spam"], 1),
        ("This is not spam", ["spam", "not spam"], 0),
        ("Card arrival", ["card_arrival", "card"], 1),
        ("A close call, but a fair pick is (B)", ["(B)", "(A)"], 1),
        ("A is right", ["A", "B"], 1),
        ("It is C++", ["C", "C++"], 0),
        ("Score: -1", ["1", "-1"], 0),
        ("这是正面的", ["正面", "负面"], 1),
        ("So 👍", ["👍", "👎"], 1),
        ("It is 'billing'.", ["billing", "other"], 1),
        ("True", [True, False], 1),
    ],
)
def test_label_wants_the_right_label_and_no_other(output, labels, score):
    assert grade("label", output, labels[0], labels[1:]).score == score


@given(st.integers(-(10**15), 10**15), st.integers(1, 9))
def test_a_number_matches_itself_however_grouped_and_no_other(value, gap):
    assert grade("number", f"After 3 steps: {value:,}.", value).score == 1
    assert grade("number", f"{value + gap:,}", value).score == 0


@given(st.sampled_from(["exact", "label", "number", "f1", "set"]), st.text())
def test_any_output_gets_a_score_and_a_line_of_feedback(metric, output):
    verdict = grade(metric, output, "12", ["13"])
    assert 0 <= verdict.score <= 1 and verdict.feedback.endswith(".") and "\n" not in verdict.feedback


@pytest.mark.parametrize(
    ("metric", "advice"),
    [("exact", "no other words"), ("label", "several labels"), ("number", "several numbers"), ("f1", "other word")],
)
def test_feedback_tells_a_fault_of_form_from_a_wrong_answer(metric, advice):
    assert advice in grade(metric, "It is 4 or 5", "4", ["5"]).feedback


def test_math_compares_by_equivalence_and_outlives_an_answer_that_never_ends():
    metric = Equivalence()
    cases = [
        (r"So $\boxed{0.5}$. Check: the answer is 7 steps long.", r"\frac{1}{2}", 1),
        (r"2\sqrt{2}", r"\sqrt{8}", 1),
        ("The answer is 1,000", "1000", 1),
        (r"\boxed{4}, no: \boxed{14}", "4", 0),
        (r"\boxed{(2, 1)}", "(1, 2)", 0),
        ("I give up", "4", 0),
    ]
    assert [metric(output, target).score for output, target, _ in cases] == [score for *_, score in cases]
    metric._seconds = 0.3
    assert "too large" in metric(r"\boxed{9^{9^{9^{9}}}}", "4").feedback


@pytest.mark.parametrize("output", ["a" * 5000, "{" * 5000, rf"\boxed{{{'(' * 5000}}}"], ids=lambda output: output[:7])
def test_math_does_not_start_on_a_formula_far_longer_than_the_target(output):
    metric = Equivalence()
    verdict = metric(output, "4")
    assert verdict.score == 0 and "too large" in verdict.feedback and metric._worker is None


CHECKS = """
checks:
  - {metric: label, field: ticket.team, weight: 3}
  - {metric: number, agent: pricer, target: refund}
"""
TARGET = '{"ticket": {"team": "billing"}, "refund": 20}'


@pytest.mark.parametrize(
    ("output", "priced", "score", "feedback"),
    [
        ('```json\n{"ticket": {"team": "Billing"}}\n```', "$20", 1, "every check"),
        ('{"ticket": {"team": "billing"}}', "$25", 0.75, "output of pricer"),
        ("billing", "$20", 0.25, "JSON object with the field ticket.team"),
        ('{"ticket": {"team": "billing"}}', None, 1, "every check"),
    ],
)
def test_checks_are_weighted_over_fields_and_the_agents_that_ran(output, priced, score, feedback):
    verdict = grade(CHECKS, output, TARGET, turns=[Turn("pricer", "", priced)] if priced else [])
    assert verdict.score == score and feedback in verdict.feedback


def test_a_file_of_checks_is_stored_as_its_text(tmp_path):
    (path := tmp_path / "checks.yaml").write_text("- exact\n- f1", encoding="utf-8")
    stored = storable(str(path))
    path.unlink()
    assert storable(stored) == stored
    assert grade(stored, "red car", "red bus").score == 0.25


def test_a_file_with_one_check_still_reads_once_it_is_stored(tmp_path):
    (path := tmp_path / "checks.yaml").write_text("- f1\n", encoding="utf-8")
    assert grade(storable(str(path)), "red car", "red bus").score == 0.5


@pytest.mark.parametrize(
    ("spec", "criteria"),
    [
        ("Rubric: kind", [" kind"]),
        ("- exact\n- {metric: Rubric, criteria: kind}", ["kind"]),
        ("f1", []),
        ("a.py:f", []),
    ],
)
def test_the_rubrics_of_a_metric_are_found(spec, criteria):
    assert [check.criteria for check in rubric_checks(spec)] == criteria


def test_a_rubric_on_a_field_needs_no_such_field_in_the_target_however_it_is_spelt():
    client = ScriptedClient(lambda _: '{"1": {"met": true}}')
    spec = "[{metric: Rubric, field: note, criteria: kind}]"
    assert grade(spec, '{"note": "Sorry."}', {"team": "billing"}, client=client).score == 1


def test_a_rubric_needs_no_target_and_reports_the_criteria_missed():
    findings = {"1": {"reason": "Kind.", "met": True}, "2": {"reason": "It just ends.", "met": False}}
    client = ScriptedClient(lambda request: "Sure!" if request.draw == 0 else f"Here: {json.dumps(findings)}")
    verdict = grade("rubric: is polite; offers a next step", "Sorry.", None, client=client)
    assert verdict.score == 0.5 and '"offers a next step" (It just ends)' in verdict.feedback
    assert [request.role for request in client.requests] == ["grader", "grader"]


@pytest.mark.parametrize("reply", ["Good.", '{"1": {"met": true}}', '{"1": {"met": 9}, "2": {"met": NaN}}', '{"1": {'])
def test_a_malformed_grade_is_unscored_after_one_more_try(reply):
    client = ScriptedClient(lambda _: reply)
    assert grade("rubric: short; kind", "Hi", None, client=client).score is None
    assert len(client.requests) == 2


def test_a_function_is_a_metric(tmp_path):
    assert grade(lambda output, target: output == target, "a", "a").score == 1
    (tmp_path / "mine.py").write_text("def f(output, target, inputs): return 0.5, inputs['text']", encoding="utf-8")
    assert grade(f"{tmp_path / 'mine.py'}:f", "a", None).feedback == "task"
    with pytest.raises(InputError, match="from 0 to 1"):
        grade(lambda output, target: 80, "a", "a")


@pytest.mark.parametrize(
    ("spec", "target", "message"),
    [
        ("accuracy", "a", "no metric 'accuracy'"),
        ("exact", None, "--target"),
        ("number", "1 or 5", "one number"),
        ("json", "billing", "a JSON object"),
        ("set", None, "--target"),
        ("code", "def test():\n    assert f()", "start with assert"),
        ("rubric", None, "1 to 12 criteria"),
        ("[{metric: exact, weight: 0}]", "a", "Check 1.*weight"),
        ("[{metric: exact, wieght: 2}]", "a", "wieght"),
        ("[{metric: 'mine.py:f'}]", "a", "no metric"),
        ("[{metric: exact, field: team}]", {"other": 1}, "has no team"),
        ("absent.yaml", "a", "Cannot read"),
    ],
)
def test_a_metric_that_cannot_work_is_refused_when_it_is_made(spec, target, message):
    with pytest.raises(InputError, match=message):
        make_metric(spec, [make_row(ROWS[0].inputs, target)])


def test_the_feedback_of_label_lists_no_other_rows_answer():
    rows = [make_row({"text": text}, text) for text in ("billing", "shipping", "heldout")]
    feedback = make_metric("label", rows)(rows[0], "No idea.").feedback
    assert "billing" in feedback and "shipping" not in feedback and "heldout" not in feedback
