"""An outage is told while it lasts, and never decides how a search ends."""

import threading
import time

import pytest

from mapro_core.errors import MaproError
from mapro_core.runs.run import Run
from mapro_core.runs.workspace import Workspace
from mapro_core.search.task import Options
from tests.model_server import DROP, Status
from tests.reliability import scenario


def work_until(run, stage):
    while not run.history.steps or run.history.steps[-1].stage != stage:
        run.work("step")


@pytest.mark.parametrize("failure", [Status(429), Status(500), DROP], ids=["429", "500", "dropped"])
def test_after_an_outage_the_run_ends_as_if_there_had_been_none(create, server, clean, no_waits, failure):
    run = create()
    work_until(run, "mutate")
    server.script = lambda call: failure
    with pytest.raises(MaproError):
        run.work()
    server.script = scenario.play
    run.work()
    assert (run.history.stopped, run.prompts) == (clean[0].history.stopped, clean[0].prompts)
    assert run.history.test == clean[0].history.test


def test_a_test_that_the_provider_fails_is_done_again(create, server, clean, no_waits):
    run = create()
    work_until(run, "stop")
    spared = {row.inputs["input"] for row in run.splits.test[:2]}
    server.script = lambda call: scenario.play(call) if any(text in call.user for text in spared) else Status(500)
    with pytest.raises(MaproError):
        run.work()
    server.script = scenario.play
    run.work()
    assert run.history.test == clean[0].history.test


def test_a_cap_that_an_outage_used_up_can_be_raised(create, server, no_waits):
    run = create(options=Options(), max_calls=150)
    work_until(run, "mutate")
    last = len(server.calls) + 40
    server.script = lambda call: DROP if call.number <= last else scenario.play(call)
    run.work()
    assert run.status == "spent"
    assert "got no usable reply" in run.cause
    run.raise_budget(600)
    run.work()
    assert run.status == "finished"
    assert run.history.stopped != "budget spent"


def test_another_process_sees_a_rate_limit_while_it_lasts(create, server):
    server.script = lambda call: Status(429, headers={"Retry-After": "60"})
    run = create()
    elsewhere = Run(Workspace(), run.id)
    worker = threading.Thread(target=run.work)
    worker.start()
    deadline = time.monotonic() + 30
    while not elsewhere.trouble and time.monotonic() < deadline:
        time.sleep(0.05)
    seen = elsewhere.trouble
    elsewhere.pause()
    worker.join()
    assert "retrying in" in seen
    assert elsewhere.trouble is None
