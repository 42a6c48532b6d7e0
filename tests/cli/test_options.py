"""Headers, effort, encodings, tools, thresholds, and mending a paused run."""

import gzip
import json
import re
from pathlib import Path

import pytest

import mapro_core
from mapro_core.models.calls import ToolCall
from mapro_core.runs import news
from tests.model_server import Answer, ModelServer, Status
from tests.runs.world import BETTER, answer, as_csv, records, script

QUICK = ["--no-mutations", "--max-calls", 200, "--concurrency", 16]
ROUTED = """\
agents:
  router: You say good or bad.
  praise: {prompt: You look the film up., tools: [lookup]}
  blame: You answer negative.
edges:
  - {from: router, to: praise, when: good}
  - {from: router, to: blame, when: otherwise}
tools:
  lookup: {description: Finds a film's verdict.}
"""


def test_a_header_is_sent_and_its_value_is_kept_nowhere(mapro, moods, server, monkeypatch, tmp_path):
    monkeypatch.setenv("MY_TEAM", "marked-value")
    done = mapro("optimize", *moods, *QUICK, "--header", "X-Team=MY_TEAM")
    assert {headers.get("x-team") for headers in server.headers} == {"marked-value"}
    mapro("save", mapro("runs", "--json")["runs"][0]["run"], "run.json.gz")
    saved = gzip.decompress(Path("run.json.gz").read_bytes())
    stored = b"".join(file.read_bytes() for file in (tmp_path / "home").glob("workspace.db*"))
    assert b"marked-value" not in stored + saved + done.output.encode() and b"MY_TEAM" not in saved


@pytest.mark.parametrize("header", ["X-Team=marked-value", "X-Team: marked", "X-Team=marked_value", "marked"])
def test_a_header_s_value_typed_in_place_of_its_variable_is_not_repeated(mapro, moods, server, header):
    assert "marked" not in mapro("optimize", *moods, "--header", header, code=2).output and not server.headers


@pytest.mark.parametrize(
    "efforts, reader, labeller",
    [
        (["high"], "high", "high"),
        (["labeller=high", "agent=medium", "low"], "medium", "high"),
        (["low", "judge=high"], "low", "low"),
    ],
)
def test_the_most_particular_effort_counts(mapro, moods, server, efforts, reader, labeller):
    mapro("evaluate", *moods, "--rows", 1, *(word for effort in efforts for word in ("--effort", effort)))
    sent = {call.system: call.effort for call in server.calls}
    assert (sent["You read the review."], sent["You label the review."]) == (reader, labeller)


def test_an_unknown_effort_or_name_is_refused(mapro, moods):
    assert "none, low" in mapro("evaluate", *moods, "--effort", "max", code=2).stderr
    assert "Did you mean 'reader'" in mapro("evaluate", *moods, "--effort", "raeder=low", code=2).stderr


def test_the_data_s_encoding_does_not_garble_the_prompts(mapro, moods, server):
    Path("moods.csv").write_bytes("input,target\nCafé,positive\nThé,negative\n".encode("cp1252"))
    Path("moods.yaml").write_text("agents:\n  labeller: Réponds.\n", encoding="utf-8")
    assert "--encoding" in mapro("evaluate", *moods, code=2).stderr
    assert mapro("rows", "moods.csv", "--encoding", "cp1252", "--json")["rows"][0]["input"] == "Café"
    mapro("evaluate", *moods, "--encoding", "cp1252")
    assert ("Réponds.", "Café") in {(call.system, call.user) for call in server.calls}
    Path("moods.yaml").write_bytes("agents:\n  labeller: Réponds.\n".encode("cp1252"))
    assert "--pipeline-encoding" in mapro("evaluate", *moods, "--encoding", "cp1252", code=2).stderr
    assert mapro("evaluate", *moods, "--encoding", "cp1252", "--pipeline-encoding", "cp1252", "--json")["calls"] == 0
    assert "Réponds." in mapro("inspect", "moods.yaml", "--encoding", "cp1252").stdout


def test_evaluate_lists_its_rows_and_can_gate_a_release(mapro, moods, server):
    Path("moods.csv").write_text(as_csv(records(10)), encoding="utf-8")
    Path("moods.yaml").write_text(f"agents:\n  labeller: {BETTER}\n", encoding="utf-8")
    failures = {"Film 0 was bad.": Status(400, "No way"), "Film 1 was good.": Answer("I will not.", "refused")}
    server.script = lambda call: failures.get(call.user) or script(call)
    result = mapro("evaluate", *moods, "--fail-under", 0.8, "--json")
    shown = [(row["input"], row["output"], row["score"]) for row in result["results"]]
    assert shown[0][2] is None and shown[1][2] == 0 and shown[2] == ("Film 2 was bad.", "negative", 1)
    assert {setback["cause"]: setback["count"] for setback in result["setbacks"]} == {"rejected": 1, "refused": 1}
    assert "1 row was refused" in mapro("evaluate", *moods, "--fail-under", 0.9, code=3).stdout
    assert "may be under 0.85" in mapro("evaluate", *moods, "--fail-under", 0.85, code=1).stderr
    assert "0.8 for 80%" in mapro("evaluate", *moods, "--fail-under", 80, code=2).stderr


def test_results_break_down_by_label_and_by_field_and_show_the_answer_that_was_read(mapro, moods, server):
    server.script = lambda call: "I have thought about it.\n\nAnswer: **positive**"
    result = mapro("evaluate", *moods, "--json")
    assert {row["answer"] for row in result["results"]} == {"positive"}
    assert {"expected": "negative", "read": "positive", "rows": 24} in result["breakdown"]["confusion"]
    text = mapro("evaluate", *moods).stdout
    assert re.search(r"read as: +negative +positive\nnegative +0 +24\n", text) and "\nAnswer: positive\n" in text
    rows = [{"input": f"Film {n}", "target": {"mood": "good", "year": 2000 + n}} for n in range(4)]
    Path("films.json").write_text(json.dumps(rows), encoding="utf-8")
    Path("new.yaml").write_text("agents:\n  dater: You give the year too.\n", encoding="utf-8")
    server.script = lambda call: json.dumps({"mood": "good", "year": 2000 if "year" in call.system else 0})
    text = mapro("check", "new.yaml", "--against", *moods, "--data", "films.json", "--metric", "json").stdout
    assert re.search(r"year +0% -> 25% +4\nmood +100% -> 100%", text)


def test_a_long_prompt_is_reported_by_the_lines_that_changed(mapro, moods, server):
    rules = "".join(f"Rule {number}.\n" for number in range(40))
    agent = {"prompt": rules, "candidates": [rules + BETTER]}
    Path("moods.yaml").write_text(json.dumps({"agents": {"labeller": agent}}), encoding="utf-8")
    server.script = lambda call: answer(call.system.removeprefix(rules), call.user)
    shown = mapro("optimize", *moods, *QUICK).stdout
    assert f"+{BETTER}" in shown and "Rule 7." not in shown


def test_evaluate_exits_with_1_if_no_row_was_scored(mapro, moods, server):
    Path("moods.csv").write_text(as_csv(records(2)), encoding="utf-8")
    server.script = lambda call: Status(400, "No way") if "Film" in call.user else "Hello"
    assert mapro("evaluate", *moods, "--json", code=1)["score"] is None
    assert "No way" in mapro("evaluate", *moods, "--fail-under", 0, code=1).stderr


def test_tools_are_announced_before_they_are_called_and_branches_are_counted(mapro, moods, server, caplog):
    def play(call):
        if "lookup" in call.tools and call.messages[-1].role != "tool":
            return Answer("", tool_calls=(ToolCall("1", "lookup", json.dumps({"film": call.user})),))
        return call.messages[-1].text if call.tools else call.user if "say" in call.system else "negative"

    def lookup(film: str):
        assert "really be called" in caplog.text
        return "positive"

    server.script = play
    Path("moods.yaml").write_text(ROUTED, encoding="utf-8")
    Path("moods.csv").write_text(as_csv(records(8)[1:]), encoding="utf-8")
    model = mapro_core.Model("openai:test-model", server.base_url())
    result = mapro_core.evaluate("moods.yaml", "moods.csv", "label", model, tools={"lookup": lookup})
    assert result.score == 1 and result.shares == {("router", "praise"): 4 / 7, ("router", "blame"): 3 / 7}
    assert "--tools" in mapro("evaluate", *moods, code=2).stderr
    Path("tools.py").write_text("def lookup(film: str):\n    return 'positive'\n", encoding="utf-8")
    done = mapro("evaluate", *moods, "--tools", "tools.py")
    assert done.stderr.startswith("The tools will really be called") and "router -> praise  57%" in done.stdout
    assert "otherwise" in mapro("inspect", "moods.yaml").stdout


def test_a_rate_limit_shows_in_the_progress(mapro, moods, server, monkeypatch):
    monkeypatch.setattr(news, "LOOK_SECONDS", 0.01)
    limited = [Status(429, "Slow down", {"retry-after": "1"})]
    server.script = lambda call: limited.pop() if limited and "Film" in call.user else script(call)
    assert mapro("evaluate", *moods, "--rows", 1).stderr.count("rate-limited, retrying in") == 1


def test_a_paused_run_goes_on_at_another_address_with_another_key(mapro, moods, server, monkeypatch):
    server.script = lambda call: script(call) if call.number < 80 else Status(401, "Key revoked")
    mapro("optimize", *moods, *QUICK, code=1)
    run = mapro("runs", "--json")["runs"][0]["run"]
    monkeypatch.setenv("NEW_KEY", "the-new-key")
    with ModelServer(script, key="the-new-key") as other:
        mapro("resume", run, "--base-url", other.base_url(), code=1)
        assert server.url in mapro("resume", run, code=1).stderr  # An address that fails its check is not stored.
        assert "cannot change" in mapro("resume", run, "--model-for", "reader=openai:other", code=2).stderr
        done = mapro("resume", run, "--base-url", other.base_url(), "--api-key-env", "NEW_KEY", "--json")
    assert (done["status"], done["prompts"]["labeller"]) == ("finished", BETTER)
