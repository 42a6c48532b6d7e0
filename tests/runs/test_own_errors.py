"""An error that a reply causes in the user's code fails its row. Broken code stops the work before much is paid for."""

import asyncio
import json
import re
from xml.etree import ElementTree

import pytest

import mapro_core
from mapro_core.runs.workspace import Workspace
from tests.reliability import scenario

PLACE = r"test_own_errors.py, line \d+"


def in_json(call):
    """The last agent answers in JSON, but for urgent tickets that its prompt has no rule for."""
    text = scenario.play(call)
    if text not in ("urgent", "routine"):
        return text
    topic = re.search(r"about (\w+)", call.user)[1]
    is_unsure = scenario.label(scenario.TOPICS.index(topic)) == "urgent" and scenario.rule(topic) not in call.system
    return "Hard to say." if is_unsure else json.dumps({"label": text})


@pytest.fixture
def given(server, tmp_path):
    server.script = in_json
    pipeline, _, rows, *_ = scenario.write_files(tmp_path, agents=1, rows=80)
    return {
        "pipeline": pipeline,
        "data": rows,
        "metric": "label",
        "model": "openai:test-model",
        "base_url": server.base_url(),
    }


def parsing_metric(output, target):
    return json.loads(output)["label"] == target


def parsing_executor(prompts, inputs, client):
    return [("agent0", inputs["input"], json.loads(client.ask("agent0", inputs["input"]))["label"])]


def parsing_alone(prompts, inputs):
    class Call:
        system, user, schema = prompts["agent0"], inputs["input"], None

    return [("agent0", inputs["input"], json.loads(in_json(Call))["label"])]


async def parsing_in_tasks(prompts, inputs, client):
    async with asyncio.TaskGroup() as group:
        task = group.create_task(asyncio.to_thread(parsing_executor, prompts, inputs, client))
    return task.result()


@pytest.mark.parametrize(
    "own",
    [{"metric": parsing_metric}, *({"executor": f} for f in (parsing_executor, parsing_alone, parsing_in_tasks))],
    ids=["metric", "client", "no client", "async"],
)
def test_a_reply_that_cannot_be_parsed_scores_0_and_the_search_mends_it_also_after_a_resume(given, server, own):
    waiting = mapro_core.optimize(**given | own, review=True, rounds=2)
    assert waiting.status == "review"
    assert any("JSONDecodeError" in call.user for call in server.calls if call.schema)
    report = mapro_core.resume(waiting.run, review=False, **own)
    assert report.test.after > report.test.before and report.test.unscored == 0
    assert re.search(f"scored 0.*JSONDecodeError at .*{PLACE}", " ".join(report.notes))
    trials = Workspace().open(report.run).history.trials
    assert {(trial.rollout.score, trial.rollout.cost.calls) for trial in trials if trial.rollout.raised} == {(0, 1)}


@pytest.mark.parametrize(
    "own",
    [
        {"metric": lambda output, target: output.lowr() == target},
        {"metric": lambda output, target: target["label"] == output},
        {"metric": lambda output, target: json.parse(output)},
        {"metric": lambda output, target: len(output) / 0},
        {"executor": lambda prompts, inputs: inputs["absent"]},
        {"executor": lambda prompts, inputs: int(inputs["input"])},
        {"executor": lambda prompts, inputs, client: client.ask("agent0")},
        {"executor": lambda prompts, inputs, client: client.ask("agent0", inputs["input"]) + prompts["absent"]},
    ],
)
def test_broken_code_gets_one_error_with_its_place_before_any_adviser_is_paid(given, server, own):
    for work in (mapro_core.optimize, mapro_core.evaluate):
        with pytest.raises(mapro_core.InputError, match=PLACE):
            work(**given | own, concurrency=1)
    assert len(server.calls) < 30 and not any(call.schema for call in server.calls)


def test_once_the_code_is_corrected_the_run_goes_on_with_no_zero_left_from_it(given):
    with pytest.raises(mapro_core.InputError, match="TypeError"):
        mapro_core.optimize(**given | {"metric": lambda output, target: target["label"]}, rounds=1)
    [run] = Workspace().runs()
    report = mapro_core.resume(run.id, metric=lambda output, target: target in output)
    assert report.test.after > report.test.before and "raised" not in " ".join(report.notes)


@pytest.mark.parametrize(
    "parse",
    [float, ElementTree.fromstring, lambda text: re.search("Answer: (.*)", text)[1], lambda text: text.split("|")[1]],
)
def test_starting_prompts_whose_every_reply_is_unreadable_score_0(given, parse):
    result = mapro_core.evaluate(**given | {"metric": lambda output, target: parse(output) == target}, rows=20)
    assert (result.score, result.unscored) == (0, 0) and re.search(f"20 of the rollouts.*{PLACE}", result.notes[0])


def test_code_that_still_raises_on_every_row_after_a_round_of_mutations_stops_the_run(given):
    with pytest.raises(mapro_core.InputError, match=f"{PLACE}.*No rollout"):
        mapro_core.optimize(**given | {"metric": lambda output, target: float(output)})
    [run] = Workspace().runs()
    assert run.status == "paused" and Workspace().open(run.id).history.evidence
