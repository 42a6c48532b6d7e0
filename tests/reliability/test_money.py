"""What a cap buys, end to end, at $3 and $15 a million tokens unless a test says otherwise."""

import json
import re

import pytest

import mapro_core
from mapro_core.models.prices import Price
from tests.model_server import Answer, Status
from tests.reliability import scenario
from tests.reliability.scenario import outcome, play

PRICE = ("--price", "3,15")


def wordy(call):
    """Each agent writes 600 tokens."""
    text = play(call)
    return text if call.schema else f"{text}.".ljust(2400, "-")


@pytest.fixture
def optimize(mapro, server, tmp_path):
    def run(*options, agents=3, rows=120, topics=6):
        files = scenario.write_files(tmp_path, agents, rows, topics)
        result = mapro("optimize", *files, *server.options(), *options, "--json")
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    return run


def gained(report):
    return report["status"] == "finished" and report["test"]["after"] > report["test"]["before"]


def test_the_default_cap_buys_a_search_and_its_test_when_replies_are_long(optimize, server):
    server.script = wordy
    report = optimize(*PRICE)
    assert gained(report) and report["test"]["rows"] >= 10
    assert 2.5 < report["cost"] <= 5


def test_a_dear_judge_that_thinks_does_not_end_the_search(optimize, server, workspace):
    server.script = lambda call: Answer(play(call), thinking=800 if call.model == "judge" else 0)
    prices = ("--price", "1,5", "--price", "openai:judge=3,15")
    report = optimize("--judge-model", "openai:judge", "--always-judge", *prices)
    assert gained(report) and report["test"]["rows"] == 30 and report["stopped"] != "budget spent"
    judge = workspace.open(report["run"]).spend["judge"]
    assert judge.output_tokens > 800 * judge.calls > 0 and report["cost"] <= 5


def test_short_replies_get_the_whole_test_under_one_dollar(optimize):
    report = optimize(*PRICE, "--max-cost", 1)
    assert report["test"]["rows"] == 30 and report["test"]["interval"][0] > 0 and report["cost"] <= 1


def test_a_cap_that_binds_gives_the_same_course_cold_and_warm(optimize, server, workspace):
    server.script = wordy
    cold, warm = (optimize(*PRICE, "--max-cost", 6, agents=2, rows=240, topics=48) for _ in range(2))
    assert cold["stopped"] == "budget spent" and gained(cold) and (warm["calls"], warm["cost"]) == (0, 0)
    assert outcome(workspace.open(warm["run"])) == outcome(workspace.open(cold["run"]))


@pytest.mark.usefixtures("no_waits")
@pytest.mark.parametrize("share", [0.02, 0.3, 0.6, 0.95])
def test_after_a_spell_of_429_a_resume_ends_as_an_unbroken_run(optimize, server, workspace, mapro, tmp_path, share):
    options = (*PRICE, "--max-calls", 280, "--concurrency", 4)
    unbroken = optimize(*options, agents=2, rows=48)
    course, start = outcome(workspace.open(unbroken["run"])), len(server.calls) * (1 + share)
    workspace.delete(unbroken["run"])
    server.script = lambda call: play(call) if call.number < start else Status(429)
    interrupted = mapro("optimize", *scenario.write_files(tmp_path, 2, 48), *server.options(), *options)
    [run] = workspace.runs()
    assert (interrupted.exit_code, run.status) == (1, "paused") and "429" in interrupted.stderr
    server.script = play
    resumed = json.loads(mapro("resume", run.id, "--json").stdout)
    assert all(resumed[key] == unbroken[key] for key in ("status", "stopped", "prompts", "test", "calls", "tokens"))
    assert outcome(workspace.open(run.id)) == course


def test_own_code_that_makes_six_calls_a_row_gets_its_test(server, tmp_path):
    def six_calls(prompts, inputs, client):
        notes = [client.ask("agent0", inputs["input"]) for _ in range(5)]
        client.ask("agent1", "\n".join(notes))
        return client.turns

    pipeline, _, rows, *_ = scenario.write_files(tmp_path, agents=2, rows=120)
    model = mapro_core.Model("openai:test-model", server.base_url(), price=Price(3, 15))
    report = mapro_core.optimize(pipeline, rows, "label", model, executor=six_calls, max_calls=600).to_json()
    assert gained(report) and report["test"]["rows"] >= 10 and report["calls"] == len(server.calls) <= 600


def test_a_cap_too_small_for_a_useful_search_pauses_early_and_the_sum_it_names_does(optimize, server, mapro):
    server.script = wordy
    paused = optimize(*PRICE, "--max-cost", 1)
    assert (paused["status"], paused["rounds"], paused["test"]) == ("spent", 0, None)
    assert paused["calls"] <= 12 and not any(call.schema for call in server.calls)
    [enough] = re.findall(r"Raise the cap to \$([\d.]+) or more", " ".join(paused["notes"]))
    assert f"mapro resume {paused['run']} --max-cost" in mapro("report", paused["run"]).stdout
    report = json.loads(mapro("resume", paused["run"], "--max-cost", enough, "--json").stdout)
    assert gained(report) and report["test"]["rows"] >= 8 and report["cost"] <= float(enough)


def test_starting_prompts_that_stand_are_not_tested(optimize, server, workspace):
    server.script = lambda call: play(call) if call.schema else "routine"
    report = optimize(*PRICE, agents=1, rows=48)
    run = workspace.open(report["run"])
    assert (report["status"], report["test"], report["prompts"]) == ("finished", None, run.pipeline.prompts)
    assert report["verdict"].startswith("No reliable gain")
    assert not any(row.inputs["input"] in call.user for row in run.splits.test for call in server.calls)
