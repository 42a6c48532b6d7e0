from dataclasses import replace

import pytest

from benchmarks.estimate import prepared, replying_in
from mapro_core.errors import MaproError
from mapro_core.pipeline.formats.write import source_of
from mapro_core.runs.estimate import estimate
from mapro_core.runs.setting_up import tryouts
from mapro_core.runs.setting_up.tryouts import check_model, try_rows
from tests.model_server import HANG, Answer, ModelServer


def test_three_rows_bring_the_estimate_of_long_replies_within_a_quarter_and_are_not_paid_for_twice(tmp_path):
    with ModelServer(replying_in(700)) as server:
        workspace, setup, splits = prepared(tmp_path, server, faults=4, cap=4.0)
        tried = try_rows(workspace, setup, splits)
        guessed, measured = (estimate(setup, splits, workspace.memory, measured=m) for m in (None, tried.measured))
        run = workspace.create(setup, splits, review="none")
        run.work()
    assert "guessed at 200 tokens" in guessed.basis
    assert "measured on 3 of your rows" in measured.basis
    assert measured.cost == pytest.approx(run.progress.cost, rel=0.25)
    assert measured.calls < guessed.calls / 2
    first_rows = [call for call in server.calls if call.user == tried.rows[0].inputs["input"]]
    assert len(first_rows) == 1
    too_low = estimate(replace(setup, max_cost=0.5), splits, workspace.memory, measured=tried.measured)
    assert (measured.warning, "cannot buy a useful search" in too_low.warning) == (None, True)


def test_advisers_that_think_are_measured_and_those_that_fail_are_named(tmp_path):
    short = replying_in(1)
    with ModelServer(short) as server:
        workspace, setup, splits = prepared(tmp_path, server, faults=4, cap=5.0)
        server.script = lambda call: Answer("No.", "refused") if call.schema else short(call)
        assert "Every call to the blamer failed: it refused" in try_rows(workspace, setup, splits).warnings[0]
        server.script = lambda call: Answer(short(call), thinking=1500 if call.schema else 0)
        measured = try_rows(workspace, setup, splits).measured
    assert measured.written.keys() == {"blamer", "mutator"}
    assert min(measured.written.values()) > 1500
    costs = [
        estimate(setup, splits, workspace.memory, measured=m).cost for m in (replace(measured, written={}), measured)
    ]
    assert costs[1] > 2 * costs[0]


def test_testing_a_silent_model_gives_up_soon(tmp_path, monkeypatch):
    monkeypatch.setattr(tryouts, "GREETING_SECONDS", 0.2)
    with ModelServer(lambda call: HANG) as server:
        workspace, setup, _ = prepared(tmp_path, server, faults=4, cap=5.0)
        with pytest.raises(MaproError, match=r"no answer in 0\.2 s"):
            check_model(workspace, setup.models.default, ask=True)


def test_the_guess_of_a_reply_that_is_named_keeps_within_its_agents_limit(tmp_path):
    with ModelServer(replying_in(5)) as server:
        workspace, setup, splits = prepared(tmp_path, server, faults=4, cap=4.0)
    agents = tuple(replace(agent, max_tokens=6) for agent in setup.pipeline.agents)
    short = replace(setup, source=source_of(replace(setup.pipeline, agents=agents)))
    assert "guessed at 6 tokens" in estimate(short, splits, workspace.memory).basis
