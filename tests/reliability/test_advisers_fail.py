"""A run whose advisers give no answer pauses with the cause, and goes on once that is mended."""

import pytest

from mapro_core.errors import MaproError
from mapro_core.runs.services.silent_advisers import latest_failures
from mapro_core.search.methods.catalog import METHODS
from mapro_core.search.task import Options
from tests.model_server import Answer, Status
from tests.reliability import scenario

FAILURES = {
    "its replies were cut off": Answer('{"faults": [{"fault": "The', "cut off"),
    "still thinking after": Answer("", "cut off", thinking=500),
    "it refused": Answer("I cannot help with that.", "refused"),
    "Not for this team": Status(400, "Not for this team"),
}


def advisers_give(failure, which=lambda call: True):
    return lambda call: failure if call.schema and which(call) else scenario.play(call)


@pytest.mark.parametrize("cause", FAILURES)
def test_the_run_pauses_with_the_cause_and_goes_on_once_the_server_is_mended(create, server, cause):
    server.script = advisers_give(FAILURES[cause])
    run = create(options=Options(rounds=2))
    with pytest.raises(MaproError, match=cause):
        run.work()
    assert (run.status, run.history.stopped) == ("paused", None)
    assert cause in run.cause
    server.script = scenario.play
    run.work()
    assert "are urgent" in run.prompts["agent1"]


@pytest.mark.parametrize("method", METHODS)
def test_every_method_pauses_and_none_stalls(create, server, method):
    server.script = advisers_give(FAILURES["its replies were cut off"])
    run = create(options=Options(method, pool_size=2))
    with pytest.raises(MaproError, match="Every call to the mutator failed: its replies were cut off"):
        run.work()
    assert not run.history.stopped


def test_advisers_that_answer_with_nonsense_are_only_weak(create, server):
    server.script = advisers_give("Sure, here you go.")
    run = create(options=Options(examples=True, rounds=2))
    run.work()
    assert run.status == "finished"


def test_a_run_goes_on_without_its_judge_and_says_so(create, server):
    def is_judge(call):
        return not {"faults", "edits"} & call.schema["properties"].keys()

    server.script = advisers_give(FAILURES["it refused"], is_judge)
    run = create(options=Options(rounds=1, always_judge=True))
    run.work()
    assert "are urgent" in run.prompts["agent1"]
    assert "Every call to the judge failed: it refused" in " ".join(latest_failures(run.history))
