import random
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mapro_core
from benchmarks.check import rates
from mapro_core.runs.comparing.losses import decide
from tests.model_server import Status
from tests.runs.world import BETTER, as_csv, records

WORSE = "You label the review, gloomily."


def right(call):
    return "positive" if "good" in call.user else "negative"


@pytest.fixture
def check(mapro, moods, server):
    """The new prompt calls every film bad, so it breaks half of the rows."""
    Path("old.yaml").write_text(f"agents:\n  labeller: {BETTER}\n", encoding="utf-8")
    Path("new.yaml").write_text(f"agents:\n  labeller: {WORSE}\n", encoding="utf-8")
    Path("moods.csv").write_text(as_csv(records(20)), encoding="utf-8")
    server.script = lambda call: "negative" if call.system == WORSE or call.model == "small" else right(call)

    def run(*options, new="new.yaml", old="old.yaml", code=0):
        return mapro("check", new, *(["--against", old] if old else []), *moods[1:], *options, code=code)

    return run


def test_a_reliable_loss_exits_with_3_and_a_gain_or_no_change_with_0(check, server):
    lost = check("--json", code=3)
    assert (lost["before"], lost["after"], lost["fixed"], lost["broken"]) == (1, 0.5, 0, 10)
    assert lost["interval"][1] < 0 and lost["calls"] == len(server.calls) == 40
    listed = check(code=3).stdout
    assert "Film 1 was good." in listed and "Film 0 was bad." not in listed and "A reliable loss" in listed
    assert check("--json", new="old.yaml", old="new.yaml")["fixed"] == 10
    assert check("--json", new="old.yaml")["broken"] == 0 and len(server.calls) == 40


def test_two_models_are_compared_on_one_pipeline(check, server):
    result = check(
        "--model", "openai:small", "--against-model", "openai:large", "--json", new="old.yaml", old="", code=3
    )
    assert (result["before"], result["after"]) == (1, 0.5)
    assert {call.model for call in server.calls} == {"small", "large"}


def test_a_margin_passes_only_where_such_a_loss_is_ruled_out(check, server):
    assert "at least 73 rows" in check("--margin", 0.05, code=2).stderr and not server.calls
    assert "such as 0.05" in check("--margin", 5, code=2).stderr
    assert check("--margin", 0.2, "--json", new="old.yaml")["passed"]
    server.script = lambda call: "negative" if call.system == WORSE and "Film 1 " in call.user else right(call)
    assert check("--json")["broken"] == 1
    assert "not ruled out" in check("--margin", 0.2, code=3).stdout


def test_rows_are_repeated_when_asked_or_when_varying_replies_leave_a_doubt(check, server):
    def flaky(call):
        asked = sum(earlier.body == call.body for earlier in server.calls)
        return "negative" if (call.system, asked) == (WORSE, 1) and "Film 1 " in call.user else right(call)

    server.script = flaky
    assert check("--repeats", 1, "--json")["after"] == 0.95
    settled = check("--json")
    assert (settled["repeats"], settled["after"], len(server.calls)) == (3, pytest.approx(1 - 1 / 60), 120)


def test_steady_replies_are_not_paid_for_again(check, server):
    server.script = lambda call: "negative" if call.system == WORSE and "Film 1 " in call.user else right(call)
    assert check("--json")["repeats"] == 1 and len(server.calls) == 42


def test_unscored_rows_and_a_spent_cap_cannot_pass_a_check(check, server):
    capped = check("--max-calls", 7, "--json", code=1)
    assert (capped["rows"], capped["passed"]) == (3, False) and len(server.calls) <= 7
    server.script = lambda call: (
        Status(400, "Too long") if "good" in call.user and call.model == "short" else right(call)
    )
    told = check("--model", "openai:short", "--against-model", "openai:long", code=1).stdout
    assert "Undecided" in told and "Too long" in told


def test_copies_of_a_row_are_no_further_evidence(check):
    Path("moods.csv").write_text(as_csv(records(6) + [records(2)[1]] * 20), encoding="utf-8")
    assert check("--json")["broken"] == 3


def test_the_files_for_ci_keep_any_text_as_text(check, server):
    nasty = "```\n</failure>]]> \x00\x1b[2J ![x](http://127.0.0.1/x) @team"
    server.script = lambda call: nasty if call.system == WORSE and "good" in call.user else right(call)
    check("--junit", "out/check.xml", "--markdown", "out/check.md", code=3)
    suite = ElementTree.parse("out/check.xml").getroot()[0]
    assert (suite.get("tests"), suite.get("failures")) == ("21", "11")
    assert "</failure>]]>" in suite.findall("*/failure")[-1].text
    summary = Path("out/check.md").read_text(encoding="utf-8")
    outside = "".join(summary.split("````")[::2])
    assert "failed" in outside and "@team" in summary and "@team" not in outside and "\x1b" not in summary
    calls = len(server.calls)
    assert "--force" in check("--junit", "out/check.xml", "--repeats", 2, code=2).stderr and len(server.calls) == calls
    check("--junit", "out/check.xml", "--force", new="old.yaml")
    assert ElementTree.parse("out/check.xml").getroot().get("failures") == "0"


def test_the_rows_that_a_run_fixed_guard_its_gain(mapro, moods, server):
    run = mapro("optimize", *moods, "--no-mutations", "--max-calls", 200, "--json")
    mapro("export", run["run"], "--format", "regression", "--out", "guard")
    [best] = mapro_core.export(run["run"], "best")
    guard = ["--data", "guard/regression.jsonl", "--metric", "label", *server.options()]
    undone = mapro("check", "moods.yaml", "--against", best, *guard, "--json", code=3)
    assert (undone["before"], undone["after"]) == (1, 0) and undone["rows"] > run["test"]["rows"]


def test_both_error_rates_hold_on_the_noisiest_replies():
    world = "every row passes 57.5% of the time"
    assert rates(world, 0.0, 200)[0] <= 0.05 and rates(world, 0.15, 200)[0] >= 0.8


SCORE = st.sampled_from([0.0, 1.0])


@given(st.lists(st.tuples(SCORE, SCORE), min_size=2, max_size=40), st.sampled_from([None, 0.3]), st.integers(1, 9))
def test_leaving_rows_unscored_never_turns_the_outcome_round(scores, margin, seed):
    draw = random.Random(seed)
    hidden = [scores[0], *((before, None if draw.random() < 0.3 else after) for before, after in scores[1:])]
    assert decide(hidden, margin).outcome in (decide(scores, margin).outcome, "undecided")


def test_one_name_for_both_files_is_refused_before_any_call(check, server):
    assert "a file of its own" in check("--junit", "out", "--markdown", "./out", code=2).stderr and not server.calls


def test_passes_that_the_cap_cut_short_are_not_claimed(check):
    assert "up to 3 passes" in check("--repeats", 3, "--max-calls", 44, code=3).stdout


def test_a_fall_on_rows_too_few_to_fail_does_not_pass(check):
    Path("moods.csv").write_text(as_csv(records(3)), encoding="utf-8")
    assert "so few rows" in check(code=1).stdout
    assert check("--json", new="old.yaml")["passed"]
