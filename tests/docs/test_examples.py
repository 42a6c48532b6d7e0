"""Every example of the manual runs. A page with examples has a test here, which also checks what the page promises."""

import argparse
import json
import re
from pathlib import Path

import pytest

from mapro_core.models.calls import ToolCall
from mapro_core.runs.samples import recorded, sample
from tests.docs.pages import PAGES, examples, run_module
from tests.docs.reader import TEAM_TARGET, Reader, write_assumed_files
from tests.model_server import Answer

ALL_MET = json.dumps({number: {"reason": "It does.", "met": True} for number in "12"})


@pytest.fixture
def reader(mapro, tmp_path, monkeypatch):
    """One who has no key, and uses the practice model."""
    monkeypatch.chdir(tmp_path)
    write_assumed_files()
    return Reader(mapro, monkeypatch)


@pytest.fixture
def served(reader, server):
    """One whose model is the scripted server."""
    reader.model = server.options()[1:]
    return reader


def text_of(name):
    return Path(name).read_text(encoding="utf-8")


def test_every_page_with_examples_has_a_test():
    names = {f"test_{page.lower().replace('-', '_')}" for page in PAGES if examples(page)}
    assert names <= set(globals())


def test_readme(reader):
    """.ci/run does the installs, and the next test holds the diff to the recorded run."""
    reader.follow("README", leave_out=lambda example: example.language in ("console", "diff"))
    assert text_of("optimized.yaml") != text_of("pipeline.yaml")
    assert len(reader.mapro("inspect", "optimized.yaml", "--json")["agents"]) == 3


def test_the_readmes_before_and_after_is_the_recorded_run(mapro):
    readme = " ".join(text_of(PAGES["README"]).split())
    run = mapro("open", recorded()[0], "--json")["run"]
    report = mapro("report", run, "--json")
    test, rows = report["test"], report["results"]
    changes = [row["after"]["score"] - row["before"]["score"] for row in rows]
    assert f"On {test['rows']} held-out tickets" in readme
    assert f"**{test['before']:.0%} to {test['after']:.0%}**" in readme
    assert "{:+.0f} to {:+.0f} points".format(*(100 * end for end in test["interval"])) in readme
    assert f"fixed {changes.count(1)} and broke {changes.count(-1)}, in {report['calls']} calls" in readme
    assert f"${report['cost']:.2f}" in readme
    outcomes = [
        [row["input"], row["target"], *(row[side]["output"].split()[0].lower() for side in ("before", "after"))]
        for row in rows
    ]
    assert sum(f"| {' | '.join(cells)} |" in readme for cells in outcomes) == 3
    prompts = {"-": sample("bank-tickets").source.pipeline.prompts["reader"], "+": report["prompts"]["reader"]}
    [diff] = examples("README", "diff")
    assert all(line[1:] in prompts[line[0]] for line in diff.text.splitlines())


def test_tutorial(reader):
    reader.follow("tutorial")
    best = text_of("best/reviews.yaml")
    assert best != text_of("reviews.yaml")
    assert best.startswith("# reviews.yaml") and "<keep>Never name the film.</keep>" in best
    assert Path("report.html").stat().st_size


def test_pipelines(served, server):
    server.script = lambda call: "billing"
    served.follow("pipelines")
    speakers = [" ".join(call.system.split()[:2]) for call in server.calls]
    assert speakers[:3] == ["Write a", "Name the", "Write a"] and speakers[-2:] == ["Reply with", "You settle"]


def test_own_code(served, server):
    """tests/execution/test_examples.py runs the two programs of examples/, and holds their diffs to them."""

    def script(call):
        if call.messages[-1].role == "user":
            return Answer("", tool_calls=(ToolCall("c1", "lookup", '{"number": "7"}'),))
        return "positive"

    server.script = script
    served.follow("own-code", leave_out=lambda example: example.language == "diff" or "examples/" in example.text)
    assert json.loads(server.calls[-1].messages[-1].text) == {"number": "7", "status": "paid"}
    assert served.printed.count("on 5 rows, 0 unscored") == 2


def test_data(reader):
    reader.follow("data")
    assert re.search(r"My card is lost\. +It is blocked\.", reader.printed)


def test_logs(served, server):
    server.script = lambda call: ALL_MET
    served.follow("logs")
    assert [run["status"] for run in served.mapro("runs", "--json")["runs"]] == ["finished"]


def test_metrics(served, server):
    answer = json.dumps({**TEAM_TARGET, "reply": "We will refund 20."})
    server.script = lambda call: answer if call.system == "Name the refund." else ALL_MET
    served.follow("metrics")
    assert "on 5 rows, 0 unscored" in served.printed and len(server.calls) == 2


def test_method(reader):
    reader.follow("method")
    assert "on 2 held-out rows" in reader.printed


def test_models(reader):
    reader.follow("models")
    for words in ("moves from practice to practice:small", "1,000 rows", "No worse", "Simulated"):
        assert words in reader.printed


def test_checks(reader):
    reader.follow("checks")
    assert "passed" in text_of("summary.md") and Path("check.xml").exists()
    assert reader.mapro("rows", "tests/regression.jsonl", "--json")["rows"]


def test_knowledge(reader):
    reader.follow("knowledge")
    assert "Give the second reason." in text_of("playbook.md")


def test_python(reader):
    reader.follow("python")
    assert reader.variables["result"].status == "finished"


def test_teaching(reader):
    reader.follow("teaching")
    assert reader.variables["found"].solution.assignment == {"reader": 1, "critic": 1}


def test_paper_benchmarks(reader, capsys):
    reader.model = ["anthropic:claude-haiku-5-5"]  # Only its price is read.
    reader.follow("paper-benchmarks")
    assert re.search(r"total: at most [\d,]+ calls, about \$\d+\nNothing was spent", capsys.readouterr().out)


class ParsedError(Exception):
    """Ends a benchmark once it has accepted its arguments."""


BENCHMARKS = [words[2:] for example in examples("benchmarks") for words, _ in example.commands]


@pytest.mark.parametrize("words", BENCHMARKS, ids=lambda words: words[0])
def test_benchmarks(words, monkeypatch):
    """They take hours or need a real model, so only their arguments are checked."""
    parse = argparse.ArgumentParser.parse_args

    def parse_and_stop(*arguments):
        parse(*arguments)
        raise ParsedError

    if words[0].endswith(("wall_time", "simulated")):
        pytest.importorskip("gepa")
    monkeypatch.setattr(argparse.ArgumentParser, "parse_args", parse_and_stop)
    with pytest.raises(ParsedError):
        run_module(words, monkeypatch)
