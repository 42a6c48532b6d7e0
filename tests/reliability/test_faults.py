import itertools
import json
import threading
import time

import pytest

from mapro_core.errors import MaproError
from mapro_core.runs import worker
from tests.model_server import DROP, HANG, Status
from tests.reliability import scenario
from tests.reliability.scenario import outcome, play

pytestmark = pytest.mark.usefixtures("no_waits")


def test_a_fault_on_every_third_call_changes_nothing_but_the_count(create, server, clean, monkeypatch):
    monkeypatch.setenv("MAPRO_TIMEOUT", "1")
    faults = itertools.chain(
        [HANG], itertools.cycle([Status(429, headers={"retry-after": "0.01"}), Status(500), Status(529), DROP])
    )
    server.script = lambda call: play(call) if call.number % 3 else next(faults)
    run = create(api="anthropic")
    run.work()
    assert outcome(run) == outcome(clean[0])
    failed = len(server.calls) // 3
    lost = 1 + (failed - 1) // 4  # Only these may have been billed: the call that hung, and those dropped.
    assert (run.progress.calls, len(server.calls)) == (len(clean[1]) + lost, len(clean[1]) + failed)


def test_each_fatal_cause_pauses_the_run_with_its_name_and_the_run_resumes_whole(create, server, clean, mapro):
    run = create()
    for fault, words in [(Status(401), "refused"), (Status(429, "insufficient_quota"), "out of credit")]:
        last = len(server.calls) + 12
        server.script = lambda call, fault=fault, last=last: play(call) if call.number <= last else fault
        result = mapro("resume", run.id)
        assert (result.exit_code, run.status) == (1, "paused")
        assert words in run.cause
        assert run.cause in result.stderr
    server.script = play
    run.workspace.database.query("PRAGMA max_page_count = 1")  # The file may not grow, as on a full disk.
    with pytest.raises(MaproError, match="is full"):
        run.work()
    assert (run.status, "is full" in run.cause) == ("paused", True)
    assert mapro("resume", run.id).exit_code == 0
    assert outcome(run) == outcome(clean[0])


def test_a_server_that_goes_down_pauses_the_run_and_nothing_is_charged(create, server):
    run = create()
    server.close()
    with pytest.raises(MaproError, match="Nothing answers"):
        run.work()
    assert (run.status, run.progress.calls) == ("paused", 0)


def test_calls_that_are_turned_away_just_after_a_failure_are_not_left_charged(create, server, monkeypatch):
    monkeypatch.setattr(worker, "GRACE_SECONDS", 30)
    second_is_out = threading.Event()

    def script(call):
        if call.number == 1:
            second_is_out.wait(30)
            return Status(401)
        second_is_out.set()
        time.sleep(0.4)
        return Status(503)

    server.script, run = script, create()
    with pytest.raises(MaproError, match="refused"):
        run.work()
    assert len(server.calls) > 1 and run.progress.calls == 1


def test_a_cap_of_200_holds_at_concurrency_16_and_covers_the_test_while_calls_fail(server, workspace, mapro, tmp_path):
    server.script = lambda call: play(call) if call.number % 3 else DROP
    files = scenario.write_files(tmp_path, rows=200)
    result = mapro("optimize", *files, *server.options(), "--max-calls", 200, "--concurrency", 16, "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["test"]["rows"] > 0) == (0, True)
    assert 100 < len(server.calls) == report["calls"] == workspace.open(report["run"]).progress.calls <= 200


def test_a_cap_on_money_asks_for_an_unknown_price_and_then_holds(server, workspace, mapro, tmp_path):
    arguments = [
        "optimize",
        *scenario.write_files(tmp_path, rows=24),
        *server.options(),
        "--rounds",
        1,
        "--max-cost",
        2,
    ]
    refused = mapro(*arguments)
    assert (refused.exit_code, "--price" in refused.stderr, server.calls) == (2, True, [])
    report = json.loads(mapro(*arguments, "--price", "10,30", "--json").stdout)
    spend = workspace.open(report["run"]).spend.values()
    cost = sum(s.cost for s in spend)
    assert 0 < cost == pytest.approx(sum(10 * s.input_tokens + 30 * s.output_tokens for s in spend) / 1e6)
    assert cost <= 2
