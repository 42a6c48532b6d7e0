import json

import pytest

import mapro_core
from mapro_core.errors import InputError
from mapro_core.pipeline.formats.read import parse_pipeline
from mapro_core.pipeline.formats.write import export, source_of
from tests.model_server import ModelServer
from tests.reliability import scenario

GOAL = 'Send each "ticket" to its {desk}.\nNever guess: ask.'
YAML = f"goal: {json.dumps(GOAL)}\nagents:\n  router: You route.\n"
SOURCES = {
    "YAML": parse_pipeline({"desk.yaml": YAML}),
    "JSON": parse_pipeline({"desk.json": json.dumps({"goal": GOAL, "agents": {"router": "You route."}})}),
    "drawn": source_of(parse_pipeline({"desk.yaml": YAML}).pipeline),
    "DOT": parse_pipeline({"desk.dot": f'digraph {{ graph [goal={json.dumps(GOAL)}] router; {{ goal="No" }} }}'}),
}


@pytest.mark.parametrize("form", ["pipeline", "dot"])
@pytest.mark.parametrize("origin", SOURCES)
def test_the_goal_is_read_and_survives_an_export(origin, form):
    exported = parse_pipeline(export(SOURCES[origin], {"router": "You route well."}, form)).pipeline
    assert SOURCES[origin].pipeline.goal == exported.goal == GOAL
    assert exported.prompts == {"router": "You route well."}


def test_a_pipeline_with_no_goal_is_written_without_one():
    source = source_of(parse_pipeline({"desk.yaml": "goal:\nagents: {router: You route.}"}).pipeline)
    assert not any("goal" in text for form in ("pipeline", "dot") for text in export(source, {}, form).values())


@pytest.mark.parametrize("value", ["[be fast, be right]", "{be: fast}"])
def test_a_goal_that_is_not_text_is_refused(value):
    with pytest.raises(InputError, match="'goal' must be text"):
        parse_pipeline({"desk.yaml": f"goal: {value}\nagents: {{router: You route.}}"})


def test_the_advisers_are_shown_the_goal_and_the_agents_never(tmp_path):
    pipeline, _, rows, *_ = scenario.write_files(tmp_path, goal="Nobody waits in vain.")
    with ModelServer(scenario.play) as server:
        options = {"base_url": server.base_url(), "rounds": 1, "always_judge": True}
        mapro_core.optimize(pipeline, rows, "label", "openai:test-model", **options)
    shown = {(bool(call.schema), "Nobody waits in vain." in json.dumps(call.body)) for call in server.calls}
    assert shown == {(True, True), (False, False)}
