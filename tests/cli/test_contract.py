import gzip
import math
import re
from pathlib import Path

import pytest

from mapro_core.runs.samples import sample
from mapro_core.runs.workspace import Workspace
from tests.model_server import ModelServer, Status
from tests.reliability import scenario
from tests.runs.world import BETTER, PIPELINE, as_csv, records

CHAIN = sample("review-verdict")
PRACTICE = [CHAIN.pipeline_path, "--data", CHAIN.rows_path, "--metric", "label", "--model", "practice"]


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")


def test_inspect_rows_and_solve(mapro, moods):
    write("loop.mmd", "flowchart LR\n  a --> b\n  b --> a\n  b --> c\n")
    graph = mapro("inspect", "loop.mmd", "--json")
    assert graph["agents"] == ["a", "b", "c"] and sorted(graph["edges"]) == [["a", "b"], ["b", "a"], ["b", "c"]]
    assert mapro("rows", "moods.csv", "--json")["rows"] == records()
    swapped = mapro("rows", "moods.csv", "--input", "target", "--target", "input", "--json")["rows"][0]
    assert swapped == {"input": "negative", "target": "Film 0 was bad."}
    write("net.uai", "MARKOV 2 2 2 1 2 0 1 4 0.1 0.2 0.5 0.3")
    assert mapro("solve", "net.uai", "--json") == {"assignment": [1, 0], "log_score": pytest.approx(math.log(0.5))}
    write("zero.uai", "MARKOV 1 2 1 1 0 2 0 0")
    assert mapro("solve", "zero.uai", "--json")["log_score"] is None


def test_text_cannot_drive_the_terminal(mapro, moods):
    write("odd.csv", "input,target\n\x1b[2Jhello,a\n")
    shown = mapro("rows", "odd.csv").stdout
    assert "hello" in shown and "\x1b" not in shown and "[2J" in shown


def test_evaluate_leaves_failures_and_rows_past_the_cap_unscored(mapro, moods, server):
    write("moods.yaml", f"agents:\n  labeller: {BETTER}\n")
    capped = mapro("evaluate", *moods, "--max-calls", 9, "--concurrency", 16, "--json")
    assert (capped["score"], capped["rows"], capped["unscored"], len(server.calls)) == (1, 48, 39, 9)
    write("moods.csv", as_csv(records(4, first=100)))
    server.script = lambda call: Status(400, "Too long") if "100" in call.user else "positive"
    failing = mapro("evaluate", *moods, "--json")
    preview = mapro("evaluate", *moods).stdout
    assert preview.count("Output:") == 4 and "Too long" in preview
    assert (failing["score"], failing["unscored"]) == (pytest.approx(2 / 3), 1)


def test_optimize_then_list_resume_export_and_confirm(mapro, moods, server):
    result = mapro("optimize", *moods, "--no-mutations", "--max-calls", 200, "--concurrency", 16, "--json")
    run = result["run"]
    assert result["prompts"]["labeller"] == BETTER and result["calls"] == len(server.calls) <= 200
    assert (result["test"]["rows"], result["test"]["before"], result["test"]["after"]) == (12, 0, 1)
    assert result["test"]["interval"][0] > 0
    read = [{cell["read"] for cell in result[side]["confusion"]} for side in ("breakdown_before", "breakdown")]
    assert read == [{"(none)"}, {"positive", "negative"}] and len(result["results"]) == 12
    assert [(found["run"], found["status"]) for found in mapro("runs", "--json")["runs"]] == [(run, "finished")]
    assert mapro("resume", run, "--json") == mapro("report", run, "--json") == result
    exported = mapro("export", run).stdout
    assert exported.startswith("# A comment that an export keeps.")
    assert f"+    prompt: {BETTER}" in mapro("export", run, "--format", "diff").stdout
    write("best.yaml", exported)
    assert mapro("export", run, "--json")["agents"]["labeller"]["prompt"] == BETTER
    assert mapro("evaluate", "best.yaml", *moods[1:], "--rows", 4, "--json")["score"] == 1
    write("new.csv", as_csv(records(6, first=46)))
    fresh = mapro("confirm", run, "--data", "new.csv", "--json")
    assert (fresh["rows"], fresh["skipped"], fresh["after"]) == (4, 2, 1)
    mapro("rename", run, "Second thoughts")
    mapro("save", run, "run.json.gz")
    assert server.url.encode() not in gzip.decompress(Path("run.json.gz").read_bytes())
    assert "--yes" in mapro("delete", run, code=2).stderr
    mapro("delete", run, "--yes")
    assert mapro("report", mapro("open", "run.json.gz", "--json")["run"], "--json")["test"] == result["test"]
    assert "Second thoughts" in mapro("runs").stdout


def test_review_leaves_the_run_waiting_and_resume_can_accept_the_rest(mapro):
    options = ["--review", "--rounds", 1, "--max-calls", 150, "--split", "60,40,0"]
    waiting = mapro("optimize", *PRACTICE, *options, "--json")
    assert (waiting["stopped"], waiting["test"], waiting["simulated"]) == ("waiting for review", None, True)
    assert mapro("resume", waiting["run"], "--json") == waiting
    done = mapro("resume", waiting["run"], "--no-review")
    assert "round limit" in done.stdout and "no test rows" in done.stdout and "Simulated" in done.stdout
    assert "round 1" in done.stderr


def test_each_role_and_agent_reaches_its_own_model(mapro, tickets, server, tmp_path):
    rows = (f"Ticket MARK{900 + n}X about {scenario.TOPICS[n]},{scenario.label(n)}\n" for n in range(5))
    write(tmp_path / "test.csv", "input,target\n" + "".join(rows))
    models = ["--judge-model", "openai:judge", "--mutator-model", "openai:mutator", "--model-for", "agent0=openai:fast"]
    options = ["--test-data", tmp_path / "test.csv", "--rounds", 1, "--pool-size", 2, "--max-calls", 200]
    assert mapro("optimize", *tickets, *models, *options, "--json")["test"]["rows"] == 5
    assert {call.model for call in server.calls} == {"test-model", "judge", "mutator", "fast"}
    assert {call.system for call in server.calls if call.model == "fast"} == {"You are agent0. You pass the ticket on."}


def test_compare_shares_one_cap_among_methods_and_seeds(mapro, tmp_path):
    options = [*PRACTICE, "--methods", "mapro,direct", "--seeds", 2, "--rounds", 1, "--pool-size", 2]
    refusal = mapro("compare", *options, "--max-calls", 40, code=2).stderr
    least = int(refusal.split("--max-calls ")[1].split(")")[0])
    assert mapro("runs", "--json")["runs"] == []
    result = mapro("compare", *options, "--max-calls", least, "--chart", tmp_path / "chart.html", "--json")
    assert "Validation score" in (tmp_path / "chart.html").read_text(encoding="utf-8")
    assert [(found["method"], len(found["scores"])) for found in result["methods"]] == [("mapro", 2), ("direct", 2)]
    assert result["calls"] <= least and all(found["calls"] <= least / 4 for found in result["methods"])
    listed = mapro("runs", "--json")["runs"]
    assert result["calls"] == sum(mapro("report", each["run"], "--json")["calls"] for each in listed)


@pytest.mark.parametrize(
    "files, options, words",
    [
        ({"moods.yaml": PIPELINE.replace("[reader, labeller]", "[raeder, labeller]")}, [], "Did you mean 'reader'"),
        ({"moods.yaml": PIPELINE.replace("  labeller:", "  reader:")}, [], "reader"),
        ({"moods.yaml": PIPELINE.replace("You read", "You read {nothing} in")}, [], "{nothing}"),
        ({"moods.csv": as_csv(records(3))}, [], "too few to split"),
        ({}, ["--target", "verdict"], "no column 'verdict'"),
        ({}, ["--data", "missing.csv"], "missing.csv"),
        ({}, ["--metric", "bleu"], "no metric 'bleu'"),
        ({}, ["--metric", ""], "No metric"),
        ({}, ["--method", "papr"], "Did you mean 'paper'"),
        ({}, ["--model", "gpt"], "names no model"),
        ({}, ["--model", "openai:other-model"], "no model named"),
        ({}, ["--model", "practice"], "cannot play"),
        ({}, ["--model-for", "redaer=openai:test-model"], "Did you mean 'reader'"),
        ({}, ["--api-key-env", "NOT_SET_KEY"], "NOT_SET_KEY is not set"),
        ({}, ["--split", "half"], "50,25,25"),
        ({}, ["--max-calls", 10], "least that would do"),
        ({}, ["--max-calls", 0], "cap on calls"),
        ({}, ["--max-cost", 1], "--price"),
        ({}, ["--price", "cheap"], "cannot be read"),
        ({}, ["--rounds", 0], "1 or more"),
        ({}, ["--concurrency", 0], "concurrency"),
        ({}, ["--executor", "nowhere.py:run"], "no file"),
    ],
)
def test_bad_input_gets_one_message_before_any_call(mapro, moods, server, files, options, words):
    server.models = ["test-model"]
    for name, text in files.items():
        write(name, text)
    result = mapro("optimize", *moods, *options, code=2)
    assert words in result.stderr and len(result.stderr.splitlines()) == 1 and not result.stdout
    assert not server.calls and mapro("runs", "--json")["runs"] == []


def test_a_refused_key_and_a_server_that_is_down_exit_with_1(mapro, moods, server, monkeypatch):
    server.key = "right"
    monkeypatch.setenv("MY_KEY", "marked-key")
    refused = mapro("optimize", *moods, "--api-key-env", "MY_KEY", code=1).stderr
    assert "MY_KEY" in refused and "marked-key" not in refused and not server.calls
    with ModelServer() as gone:
        pass
    assert gone.url in mapro("evaluate", *moods, "--base-url", gone.base_url(), code=1).stderr


def test_a_cap_on_cost_holds(mapro, moods):
    result = mapro("optimize", *moods, "--no-mutations", "--price", "0,1000", "--max-cost", 20, "--json")
    assert 0 < result["cost"] <= 20 and result["test"]


@pytest.mark.parametrize("command", ["resume", "export", "report", "confirm", "branch"])
def test_an_unknown_run_is_bad_input(mapro, command):
    assert "no run 'r0'" in mapro(command, "r0", code=2).stderr


def test_the_faults_are_in_the_json_and_in_a_table_and_each_step_has_its_line(mapro, tickets):
    done = mapro("optimize", *tickets, "--rounds", 1)
    [stored] = mapro("runs", "--json")["runs"]
    faults = mapro("report", stored["run"], "--json")["faults"]
    assert {fault["text"] for fault in faults} == set(map(scenario.rule, scenario.TOPICS[:6:2]))
    assert all(list(fault) == ["text", "agent", "rows", "status"] and fault["rows"] > 0 for fault in faults)
    assert {fault["agent"] for fault in faults} == {"agent1"}
    assert [fault["status"] for fault in faults].count("open") == len(faults) - scenario.FIXES_A_CALL
    assert (
        re.search(r"Status +Rows +Agent +Fault\n.*\d+ +agent1 +Tickets about", done.stdout)
        and "1 round," in done.stdout
    )
    for line in (
        r"survey .* of \d+ training rows failed",
        "blame .* 3 faults in",
        "try .* 2 of 2 mutations worked",
        "test .* on 20 test rows",
    ):
        assert re.search(f"round 1 {line}", done.stderr)


def test_rows_enter_a_prompt_only_with_examples(mapro, tickets, server):
    def learns_by_example(call):
        """The advisers are of no use, and the last agent copies the answer of an example on the same topic."""
        if call.schema:
            return "I cannot tell."
        topic = re.search(r"about \w+", call.user)[0]
        shown = re.search(rf"{topic}.*\s+=> (\w+)", call.system)
        return shown[1] if shown else scenario.play(call)

    server.script = learns_by_example
    plain, examples = (mapro("optimize", *tickets, *more, "--rounds", 2, "--json") for more in ([], ["--examples"]))
    assert "MARK" not in str(plain["prompts"]) and "MARK" in examples["prompts"]["agent1"]
    assert examples["test"]["after"] > examples["test"]["before"]
    splits = Workspace().open(examples["run"]).splits
    assert not any(row.inputs["input"] in str(examples["prompts"]) for row in (*splits.validation, *splits.test))


def test_always_judge_asks_a_judge_that_is_not_worth_its_price(mapro, tickets, server):
    options = [
        *tickets,
        "--rounds",
        1,
        "--judge-model",
        "openai:judge",
        "--price",
        "0.01,0.01",
        "--price",
        "openai:judge=30,30",
    ]
    asked = [
        "judge" in Workspace().open(mapro("optimize", *options, *more, "--json")["run"]).spend
        for more in ([], ["--always-judge"])
    ]
    assert asked == [False, True]
