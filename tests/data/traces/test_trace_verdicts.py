"""An output that somebody rejected, or that answers another message, is never a row's target."""

import pytest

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
    [("human_review", 0, None), ("review", "Needs work", None), ("human_review", 1, "a"), ("latency", 0.2, "a")],
)
def test_a_score_that_is_not_understood_and_could_be_a_rejection_withholds_approval(name, value, target):
    events = [result("correctness", 1), result(name, value)]
    assert targets(otlp([call(1, 1, "Help.", "q", "a", events=events)])) == [target]


def test_a_reply_that_was_rejected_for_the_same_words_is_no_target():
    spans = [call(n, 1, "Help.", text, "a", events=[result("correct", n)]) for n, text in enumerate(["q\n", "q"])]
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
