import json
import signal
import sys
import threading

import pytest

from mapro_core.runs.workspace import Workspace
from mapro_core.search.steering.decisions import Decision
from mapro_core.store.leases import LeaseTakenError
from tests.model_server import HANG, Status
from tests.reliability.scenario import command, outcome, play

PATIENCE = 60  # Seconds, far below the waits that an interruption has to cut short.
LONG_WAIT = Status(429, headers={"retry-after": "290"})


def stall(server, number, answer=HANG):
    """From this call on the server gives only `answer`. The event is set when that begins."""
    stalled = threading.Event()
    server.script = lambda call: play(call) if call.number < number else stalled.set() or answer
    return stalled


def test_a_run_that_is_killed_twice_ends_as_an_unbroken_one_and_pays_again_only_for_calls_in_flight(
    create, server, clean, mapro
):
    unbroken, calls = clean
    run = create(concurrency=2)
    for number in (len(calls) // 4, len(calls) * 3 // 4):
        stalled = stall(server, number)
        with command("resume", run.id) as worker:
            assert stalled.wait(PATIENCE)
            assert run.status == "working"
            worker.kill()
        assert run.status == "paused"
    server.script = play
    assert json.loads(mapro("resume", run.id, "--json").stdout)["prompts"] == unbroken.prompts
    assert outcome(run) == outcome(unbroken)
    assert len(calls) < len(server.calls) <= run.progress.calls <= len(calls) + 2 * 2


@pytest.mark.skipif(sys.platform == "win32", reason="A test cannot send Ctrl-C to one process on Windows.")
def test_ctrl_c_ends_a_command_in_a_retry_wait_and_says_how_to_resume(create, server):
    run, stalled = create(), stall(server, 3, LONG_WAIT)
    with command("resume", run.id, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as worker:
        assert stalled.wait(PATIENCE)
        worker.send_signal(signal.SIGINT)
        _, said = worker.communicate(timeout=PATIENCE)
    assert (worker.returncode, run.status) == (130, "paused")
    assert f"mapro resume {run.id}" in said
    assert "Traceback" not in said


def test_pause_and_stop_from_elsewhere_cut_short_a_call_and_a_retry_wait(create, server, clean):
    run = create()
    elsewhere = Workspace().open(run.id)
    for number, answer, interrupt, status in [
        (10, HANG, elsewhere.pause, "paused"),
        (40, LONG_WAIT, elsewhere.stop, "stopped"),
    ]:
        stalled = stall(server, number, answer)
        worker = threading.Thread(target=run.work, daemon=True)
        worker.start()
        assert stalled.wait(PATIENCE)
        with pytest.raises(LeaseTakenError):
            elsewhere.work()
        interrupt()
        worker.join(PATIENCE)
        assert elsewhere.status == status
    server.script = play
    elsewhere.work()
    assert outcome(run) == outcome(clean[0])


def test_a_review_that_is_half_done_outlives_its_process(create, server):
    run = create(review="all")
    run.work()
    first, *rest = run.waiting
    run.decide(Decision("veto", first, "too vague"))
    run.workspace.database.close()
    again, sent = Workspace().open(run.id), len(server.calls)
    again.work()
    assert (again.status, list(again.waiting), len(server.calls)) == ("review", rest, sent)
    assert [decision.text for decision in again.steering.decisions] == ["too vague"]
