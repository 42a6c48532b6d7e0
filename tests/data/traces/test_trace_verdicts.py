"""An output that somebody rejected, or that answers another message, is never a row's target."""

import pytest

from mapro_core.errors import InputError
from mapro_core.runs.setting_up.traces import draft_from
from tests.data.reading import chat, rows_of
from tests.data.tracing import call, otlp, result, span

ROOT = {"parentSpanId": f"{99:016x}"}


def targets(content, name="a.json"):
    return [row.target for row in rows_of(content, name)]


def scored(name, *values):
    return otlp(call(n, 1, "Help.", f"q{n}", f"a{n}", events=[result(name, value)]) for n, value in enumerate(values))


@pytest.mark.parametrize("name", ["not_helpful", "negative_feedback", "lowQuality", "risk_score"])
def test_a_high_score_under_a_reversed_name_rejects(name):
    assert [(row.target, row.rejected) for row in rows_of(scored(name, 1, 0), "a.json")] == [
        (None, True),
        (None, False),
    ]


def test_a_high_score_approves_only_under_a_name_that_is_known_to_praise():
    assert targets(scored("perplexity_score", 1, 0)) == [None, None]
    assert targets(scored("user_score", 1, 0)) == ["a0", None]


@pytest.mark.parametrize(
    ("name", "value", "target"),
    [
        ("human_review", 0, None),
        ("review", "Needs work", None),
        ("human_review", 1, None),
        ("human_review", 5, "a"),
        ("latency", 0.2, "a"),
    ],
)
def test_a_score_that_is_not_understood_and_could_be_a_rejection_withholds_approval(name, value, target):
    events = [result("correct", 1), result(name, value)]
    assert targets(otlp([call(1, 1, "Help.", "q", "a", events=events)])) == [target]


@pytest.mark.parametrize("name", ["score", "correctness", "helpfulness", "user_feedback", "quality"])
def test_a_score_that_is_always_one_may_be_the_worst(name):
    content = scored(name, 1, 1.0)
    with pytest.raises(InputError, match=f"'{name}' is 1.*worst of 1 to 5.*--target recorded_output"):
        targets(content)
    assert [row.target for row in rows_of(content, target="recorded_output")] == ["a0", "a1"]
    assert [row.target for row in rows_of(content, target="")] == [None, None]
    assert [row.target for row in draft_from("a.json", content.encode()).rows] == [None, None]


@pytest.mark.parametrize(
    ("name", "values", "approves"),
    [
        ("score", (1, 0), True),
        ("score", (1, 0.8), True),
        ("score", (1, "pass"), True),
        ("passed", (1, 1), True),
        ("score", (1, 5), False),
        ("rating", (1, 1), False),
    ],
)
def test_the_name_or_another_value_tells_what_one_means(name, values, approves):
    assert targets(scored(name, *values))[0] == ("a0" if approves else None)


def test_a_reply_that_was_rejected_for_the_same_words_is_no_target():
    spans = [call(n, 1, "Help.", text, "a", events=[result("correct", n)]) for n, text in enumerate(["Q?\n", "q"])]
    assert set(targets(otlp(spans))) == {None}


def test_a_langsmith_correction_of_a_score_replaces_the_score_and_is_no_target():
    def audited(n, score):
        run = {"id": f"r{n}", "run_type": "llm", "inputs": {"messages": chat(f"q{n}")}, "outputs": {"output": f"a{n}"}}
        audit = {"score": 1 - score, "explanation": "The judge erred."}
        return [run, {"run_id": f"r{n}", "key": "correctness", "score": score, "correction": audit}]

    rows = rows_of([*audited(0, 1), *audited(1, 0)], "a.jsonl")
    assert [(row.target, row.complaint) for row in rows] == [(None, "The judge erred."), ("a1", "")]


def test_a_batch_under_one_span_gives_each_task_its_own_row_and_mark():
    tasks = [("Win cash", "spam", 1), ("Is this spam?", "ham", 0), ("Lunch?", "ham", 1)]
    calls = [
        call(1, n, "Sort it.", text, reply, events=[result("correct", mark)], **ROOT)
        for n, (text, reply, mark) in enumerate(tasks, 1)
    ]
    rows = rows_of(otlp([span(1, 99, {}, name="nightly"), *calls]), "a.json")
    assert [(*row.texts, row.output, row.target) for row in rows] == [
        (text, reply, reply if mark else None) for text, reply, mark in tasks
    ]


def test_a_loop_on_one_prompt_stays_one_row():
    turns = [("Polish: rough", "smooth"), ("Polish: smooth", "shiny")]
    calls = [call(1, n, "Edit.", text, reply, **ROOT) for n, (text, reply) in enumerate(turns, 1)]
    assert [row.output for row in rows_of(otlp([span(1, 99, {}, name="app"), *calls]), "a.json")] == ["shiny"]
