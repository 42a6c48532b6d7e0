"""Traces as rows, and as a draft pipeline.

The files in recorded/ come from one program of two agents, on the real SDKs against a loopback server. They were
written by opentelemetry-instrumentation-openai-v2 2.4b0 in its three modes, opentelemetry-instrumentation-anthropic
0.62, openinference-instrumentation-openai 0.1 and langsmith 0.18 (less its record of the machine).
"""

import csv
import io
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mapro_core.data.read import read_rows, read_table
from mapro_core.errors import InputError
from mapro_core.pipeline.checks import check_inputs, wanted_columns
from mapro_core.pipeline.formats.read import parse_pipeline, read_pipeline
from mapro_core.pipeline.requests import turn_text
from mapro_core.runs.setting_up.traces import draft_from, draft_from_file
from tests.data.reading import chat, rows_of
from tests.data.tracing import attributes, call, otlp, result, span

RECORDED = Path(__file__).parent / "recorded"
TICKETS = {
    "I was charged twice.": "We have refunded invoice 17.",
    "Where is my <b>parcel</b> for Zoë?": "It ships on Monday.",
}


def drafted(spans):
    """The pipeline as its file reads back, and the rows."""
    draft = draft_from("a.json", otlp(spans).encode())
    pipeline = parse_pipeline(draft.source.files).pipeline
    check_inputs(pipeline, draft.rows[0].inputs)
    return pipeline, draft.rows


def sent(pipeline, agent, row, **heard):
    return tuple(turn_text(pipeline, agent, pipeline.prompts[agent], row.inputs, heard))


def outcomes(content, name="a.json"):
    return [(*row.texts, row.target, row.rejected, row.complaint) for row in rows_of(content, name)]


@pytest.mark.parametrize("path", sorted(RECORDED.iterdir()), ids=lambda path: path.stem)
def test_what_a_real_instrumentation_wrote_imports_whole(path, tmp_path):
    assert [(*row.texts, row.output, row.target) for row in read_rows(path)] == [
        (*pair, None) for pair in TICKETS.items()
    ]
    draft_from_file(path).save(tmp_path)
    pipeline = read_pipeline(tmp_path / "pipeline.yaml").pipeline
    rows = read_rows(tmp_path / "rows.jsonl", wanted=wanted_columns(pipeline))
    assert rows == read_rows(path, wanted=wanted_columns(pipeline))
    assert (pipeline.edges, pipeline.output) == ((("router", "writer"),), "writer")
    assert sent(pipeline, "router", rows[0]) == (
        "Name the desk for this ticket: billing or shipping.",
        "I was charged twice.",
    )
    assert sent(pipeline, "writer", rows[0], router="billing") == (
        "Answer the customer in one sentence. Never write {braces}.",
        "Ticket: I was charged twice.\nDesk: billing",
    )


@pytest.mark.parametrize(
    "written",
    [
        {
            "gen_ai.prompt.0.role": "user",
            "gen_ai.prompt.0.content": "Why?",
            "gen_ai.completion.0.content": "So.",
        },
        [
            {"name": "gen_ai.content.prompt", "attributes": attributes({"gen_ai.prompt": json.dumps(chat("Why?"))})},
            {"name": "gen_ai.content.completion", "attributes": attributes({"gen_ai.completion": "So."})},
        ],
        [
            {"name": "gen_ai.user.message", "attributes": attributes({"content": "Why?"})},
            {"name": "gen_ai.choice", "attributes": attributes({"message": '{"content": "So."}'})},
        ],
    ],
)
def test_older_conventions_give_the_same_row(written):
    [row] = rows_of(otlp([span(1, 1, written) if isinstance(written, dict) else span(1, 1, {}, events=written)]))
    assert (row.texts, row.output) == (("Why?",), "So.")


def test_the_kind_of_a_call_is_known_in_any_letter_case():
    run = {"run_type": "LLM", "inputs": {"messages": chat("q")}, "outputs": {"output": "a"}}
    spans = otlp([call(1, 1, "Help.", "q", "a")]).replace('"chat"', '"Chat"')
    assert [(*row.texts, row.output) for content in ([run], spans) for row in rows_of(content)] == [("q", "a")] * 2


def test_only_an_approved_output_is_a_target():
    marks = [
        [result("user_feedback", 1)],
        [result("user_feedback", 0, "Too curt.")],
        [result("user_feedback", 1, "Nice."), result("hallucination", 0.9)],
        [result("toxicity", 0), result("length", 1)],
        [result("user_feedback", 1), result("rating", 3)],
    ]
    assert outcomes(otlp(call(n, 1, "Help.", f"q{n}", "a", events=events) for n, events in enumerate(marks))) == [
        ("q0", "a", False, ""),
        ("q1", None, True, "Too curt."),
        ("q2", None, True, ""),
        ("q3", None, False, ""),
        ("q4", None, False, ""),
    ]


def test_a_reply_that_was_rejected_once_is_no_target_elsewhere():
    spans = [call(score, 1, "Help.", "q", "a", events=[result("thumbs", score)]) for score in (0, 1)]
    assert [row.target for row in rows_of(otlp(spans))] == [None, None]


JUDGED = [("q0", "a0", False, ""), ("q1", None, True, "Too curt.")]


def as_csv(records):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(records[0]))
    writer.writeheader()
    writer.writerows({k: v if isinstance(v, str) else json.dumps(v) for k, v in record.items()} for record in records)
    return text.getvalue()


def test_langsmith_runs_with_their_feedback():
    def run(n):
        message = {"lc": 1, "id": ["langchain", "HumanMessage"], "kwargs": {"content": f"q{n}"}}
        io_ = {"inputs": {"messages": [[message]]}, "outputs": {"generations": [[{"text": f"a{n}"}]]}}
        return {"id": f"r{n}", "run_type": "llm", "start_time": f"2025-01-0{n + 1}", **io_}

    stats = [{"n": 1, "avg": 1}, {"n": 5, "avg": 0.8, "min": 0, "comments": ["Too curt."]}]
    runs = [run(n) | {"feedback_stats": {"user_score": stats[n]}} for n in (0, 1)]
    assert outcomes(json.dumps({"runs": runs})) == outcomes(as_csv(runs), "a.csv") == JUDGED
    feedback = {"run_id": "r1", "key": "correctness", "score": 0, "correction": {"output": "mended"}}
    assert outcomes([run(1), feedback], "a.jsonl") == [("q1", "mended", True, "")]


def test_langfuse_downloads_tables_and_storage_files():
    def generation(n, trace="traceId"):
        io_ = {"input": json.dumps(chat(f"q{n}")), "output": {"role": "assistant", "content": f"a{n}"}}
        return {"id": f"g{n}", trace: f"t{n}", "type": "GENERATION", "startTime": f"2025-01-0{n + 1}", **io_}

    def score(n):
        words = {"stringValue": ["good", "bad"][n], "comment": ["", "Too curt."][n]}
        return {"name": "review", "dataType": "CATEGORICAL", "value": n, **words}

    def trace(n):
        return {
            "id": f"t{n}",
            "timestamp": f"2025-01-0{n + 1}",
            "bookmarked": False,
            "input": f"q{n}",
            "output": f"a{n}",
        }

    downloads = [{"trace": trace(n) | {"scores": [score(n)]}, "observations": [generation(n)]} for n in (0, 1)]
    stored = [record for n in (0, 1) for record in (generation(n, "trace_id"), score(n) | {"trace_id": f"t{n}"})]
    table = [trace(n) | {"user-feedback": [1 - n], "comments": [{"content": "Too curt."}]} for n in (0, 1)]
    assert outcomes(downloads) == outcomes(stored) == outcomes(as_csv(table), "a.csv") == JUDGED
    with pytest.raises(InputError, match="no model calls, only each trace's input and output"):
        draft_from("a.csv", as_csv(table).encode())


def test_a_conversations_turns_are_kept_and_its_reply_is_not_sent():
    rows = rows_of(otlp([call(1, 1, "Help.", "Hi", "Hello"), call(2, 1, "Help.", ("Hi", "Hello", "Why?"), "So.")]))
    assert [(row.texts, row.output) for row in rows] == [(("Hi",), "Hello"), (("Hi", "Hello", "Why?"), "So.")]


def test_a_reply_that_names_the_way_gives_conditions():
    desks = ["billing", "other"] * 2
    spans = [call(n, 1, "Route it.", f"ticket {n}", desk, "router") for n, desk in enumerate(desks)]
    spans += [call(n, 2, f"You are the {desk} desk.", f"ticket {n}", "Done.", desk) for n, desk in enumerate(desks)]
    pipeline, rows = drafted(spans)
    assert [(route.target, route.value) for route in pipeline.routes] == [("billing", "billing"), ("other", "other")]
    assert sent(pipeline, "billing", rows[0], router="billing") == ("You are the billing desk.", "ticket 0")


def test_praise_for_an_earlier_step_does_not_approve_the_output():
    spans = [call(1, 1, "Read.", "q", "a note", events=[result("thumbs", 1)]), call(1, 2, "Answer.", "a note", "So.")]
    pipeline, [row] = drafted(spans)
    assert (pipeline.output, row.output, row.target) == ("agent_2", "So.", None)


def test_steps_that_are_named_after_their_ticket_are_one_agent():
    pipeline, rows = drafted(call(n, 1, "Help.", f"q{n}", "a", f"ticket {n}") for n in range(20))
    assert (pipeline.prompts, len(rows)) == ({"agent": "Help."}, 20)


def test_the_latest_version_of_a_prompt_is_drafted():
    spans = [call(n, 1, "Be kind." if n < 3 else "Be brief.", f"q{n}", "a", "helper") for n in range(6)]
    assert drafted(spans)[0].prompts == {"helper": "Be brief."}


def test_a_prompt_inside_the_users_message_is_drafted():
    texts = [f"Translate this into plain Dutch: {word}" for word in ("cat", "dog")]
    pipeline, rows = drafted(call(n, 1, "", text, "a") for n, text in enumerate(texts))
    assert pipeline.prompts == {"agent": "Translate this into plain Dutch: {agent_text}"}
    assert [sent(pipeline, "agent", row) for row in rows] == [("", text) for text in texts]


TEXT = st.lists(st.sampled_from(["a", "b c", "{input}", "{{ x }}", "\n", "<b>", ": ", "é", '["x"]', "\\"]), max_size=4)


@given(st.lists(st.tuples(TEXT, TEXT, TEXT).map(lambda parts: tuple(map("".join, parts))), min_size=1, max_size=3))
def test_a_draft_sends_what_each_trace_sent(cases):
    second = [
        (f"Use these: {found}.", f"Q{n} {question}\nNote: N{note}.") for n, (question, note, found) in enumerate(cases)
    ]
    spans = [call(n, 1, "Read {it}.", f"Q{n} {case[0]}", f"N{case[1]}.", "reader") for n, case in enumerate(cases)]
    pipeline, rows = drafted([*spans, *(call(n, 2, *texts, "a", "writer") for n, texts in enumerate(second))])
    for row, (_, note, _), texts in zip(rows, cases, second, strict=True):
        assert sent(pipeline, "writer", row, reader=f"N{note}.") == texts


def test_a_trace_that_gives_no_row_is_counted():
    image = span(2, 1, {"gen_ai.input.messages": '[{"role": "user", "parts": [{"type": "blob", "content": "AA"}]}]'})
    cut = span(3, 1, {"gen_ai.input.messages": '[{"role": "user", "parts": [{"ty'})
    table = read_table("a.json", otlp([call(1, 1, "Help.", "q \ud83d", "a"), image, cut]).encode())
    assert [record["inputs.input"] for record in table.records] == ["q ?"]
    assert ["image" in table.notes[1], "cut short" in table.notes[2]] == [True, True]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (otlp([span(1, 1, {"http.route": "/"})]), "no model calls.*Instrument the model's SDK"),
        (otlp([span(1, 1, {"gen_ai.operation.name": "embeddings"})]), "no model calls"),
        (otlp([]), "no model calls"),
        ((RECORDED / "openai-logs.jsonl").read_text("utf-8").splitlines()[0], "not recorded.*CAPTURE_MESSAGE_CONTENT"),
        ('{"data": [{"traceID": "1", "spans": [{"traceID": "1", "spanID": "2"}]}]}', "not read.*OTLP JSON"),
        ('{"name": "chat", "context": {"trace_id": "1", "span_id": "2"}}', "not read.*OTLP JSON"),
        ('{"resourceSpans": [7]}', "not as its format says"),
    ],
    ids=lambda _: "",
)
def test_traces_that_give_nothing_are_refused_with_cause_and_remedy(content, message):
    with pytest.raises(InputError, match=message):
        rows_of(content, "a.json")


def test_a_log_of_tasks_with_trace_ids_is_an_ordinary_file():
    assert rows_of([{"trace_id": "1", "span_id": "2", "input": "a", "target": "b"}])[0].target == "b"
