import threading
import time
from dataclasses import replace

import pytest

from mapro_core.data.splits import split
from mapro_core.errors import InputError, MaproError
from mapro_core.models.calls import Request
from mapro_core.models.gate import Gate
from mapro_core.models.prices import Price
from mapro_core.models.providers import connect
from mapro_core.runs.results.report import report
from mapro_core.runs.scoring.evaluation import evaluate_on
from mapro_core.runs.services.threads import map_in_threads
from mapro_core.runs.setting_up import tryouts
from mapro_core.runs.setting_up.arguments import Arguments
from mapro_core.runs.setup import Model, Models
from mapro_core.runs.workspace import Workspace
from mapro_core.search.steering.decisions import Decision
from tests.model_server import DROP, HANG, Status
from tests.runs.world import practice, script, write_files


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def served(server, tmp_path):
    options = {"base_url": server.base_url(), "no_mutations": True, "rounds": 1, "max_calls": 120}
    pipeline, data = write_files(tmp_path, 16)
    given = Arguments(pipeline=pipeline, data=data, metric="label", model="openai:test-model", **options)
    return given.setup(), given.splits()


@pytest.fixture
def in_review(workspace):
    run = workspace.create(*practice())
    run.work("review")
    return run


def test_a_run_in_the_app_waits_for_review_and_nothing_undecided_is_run(in_review):
    assert in_review.status == "review" and in_review.upcoming == "review" and in_review.waiting
    calls = in_review.progress.calls
    in_review.work()
    assert in_review.progress.calls == calls
    assert {trial.prompts for trial in in_review.history.trials} == {in_review.history.start}


def test_auto_goes_on_by_itself_once_the_cards_are_decided(in_review):
    in_review.start("auto")
    until(lambda: not in_review.working)
    in_review.decide(*(Decision("accept", card) for card in in_review.waiting))
    until(lambda: len(in_review.history.rounds) > 1)
    in_review.set_review("none")
    until(lambda: in_review.status == "finished")


def test_a_snapshot_does_not_change_while_steps_are_added(workspace):
    run = workspace.create(*practice())
    run.work("step")
    snapshot = run.history
    run.work("step")
    assert (len(snapshot.steps), len(run.history.steps)) == (1, 2)
    assert run.history is run.history and run.history.steps[0] is snapshot.steps[0]


def test_a_card_decided_in_another_tab_refuses_the_whole_act(in_review):
    first, second = in_review.waiting[:2]
    seen = in_review.revision
    Workspace().open(in_review.id).decide(Decision("veto", first, "No."))
    with pytest.raises(InputError, match="already decided"):
        in_review.decide(Decision("accept", second), Decision("accept", first), seen=seen)
    assert second in in_review.waiting and first not in in_review.waiting
    in_review.undo()
    assert first in in_review.waiting


def test_unsound_decisions_are_refused_with_the_reason(in_review):
    card = in_review.waiting[0]
    for decision, reason in [
        (Decision("edit", card, "Use {context}."), "invents the placeholder"),
        (Decision("write", 0, " "), "empty"),
        (Decision("veto", 0), "no mutation"),
        (Decision("accept", 10**6), "no candidate"),
        (Decision("override", card, value=float("nan")), "from 0 to 1"),
        (Decision("override", 0, other=2, value=0.5), "no hand-off"),
        (Decision("blame", 0, "Vague.", other=10**6), "training rollout"),
    ]:
        with pytest.raises(InputError, match=reason):
            in_review.decide(decision)
    assert in_review.steering.decisions == ()


def test_finish_skips_to_the_test(in_review):
    in_review.decide(*(Decision("accept", card) for card in in_review.waiting))
    in_review.work("step")
    in_review.set_review("none")
    while in_review.history.incumbent == in_review.history.start:
        assert not in_review.history.finished
        in_review.work("step")
    in_review.finish()
    until(lambda: in_review.status == "finished")
    assert report(in_review).stopped == "finished on request" and in_review.history.test


def test_a_budget_that_is_too_small_is_refused_with_one_that_would_do(workspace):
    setup, splits = practice(max_calls=5)
    least = workspace.forecast(setup, splits).least_calls
    with pytest.raises(InputError, match=f"--max-calls {least}"):
        workspace.create(setup, splits)
    assert workspace.runs() == []
    run = workspace.create(replace(setup, max_calls=least), splits, review="none")
    run.work()
    assert run.status == "finished" and run.progress.calls <= least
    assert run.history.evidence, "the least cap must reach the trial of a mutation"


def test_the_forecast_needs_no_key_and_a_cap_on_cost_sizes_the_run(workspace):
    setup, splits = practice(2000, None, models=Models(Model("openai:any", price=Price(3, 15))), max_cost=1.0)
    expected = workspace.forecast(setup, splits)
    assert expected.least_calls < expected.calls < 2000 and expected.cost <= 1.0
    assert 0.19 < workspace.forecast(replace(setup, max_cost=0.2), splits).cost <= 0.2
    assert "--max-cost" in workspace.forecast(replace(setup, max_cost=0.01), splits).refusal


@pytest.mark.parametrize("control, status", [("pause", "paused"), ("stop", "stopped")])
@pytest.mark.parametrize("fault", [HANG, Status(429, headers={"retry-after": "200"})])
def test_pause_and_stop_do_not_wait_for_the_server(workspace, server, served, control, status, fault):
    server.script = lambda call: fault
    run = workspace.create(*served)
    run.start()
    until(lambda: server.calls)
    elsewhere = Workspace().open(run.id)
    assert elsewhere.status == "working"
    with pytest.raises(MaproError, match="being worked on"):
        elsewhere.work()
    getattr(elsewhere, control)()
    until(lambda: run.status == status)
    server.script = script
    run.work("step")
    assert run.history.steps[-1].trials


def test_a_typed_key_is_sent_but_never_stored_and_its_loss_pauses_the_run(workspace, server, served):
    server.key = "marked-key-123"
    workspace.remember_key(served[0].models.default, "marked-key-123")
    run = workspace.create(*served)
    run.work("step")
    server.key = "another"
    run.start()
    until(lambda: not run.working)
    assert run.status == "paused" and "key" in run.cause
    server.key = "marked-key-123"
    run.work()
    assert (run.status, run.cause) == ("finished", "")
    assert not any(b"marked-key" in file.read_bytes() for file in workspace.home.rglob("*") if file.is_file())


def test_a_full_disk_pauses_the_run_and_it_resumes_whole(workspace, tmp_path):
    """The cap leaves room for the calls whose replies could not be stored."""
    whole = Workspace(tmp_path / "roomy").create(*practice(2000, rounds=1), review="none")
    whole.work()
    run = workspace.create(*practice(2000, rounds=1), review="none")
    [(pages,)] = workspace.database.query("PRAGMA page_count")
    workspace.database.query(f"PRAGMA max_page_count = {pages + 4}")
    with pytest.raises(MaproError, match="full"):
        run.work()
    assert run.status == "paused" and "full" in run.cause
    workspace.database.query("PRAGMA max_page_count = 1000000")
    run.work()
    assert [replace(s, sent=0) for s in run.history.steps] == [replace(s, sent=0) for s in whole.history.steps]


def test_lost_calls_that_eat_the_cap_leave_the_run_spent_until_it_is_raised(workspace, server, served):
    run = workspace.create(*served)
    run.work("step")
    run.raise_budget(len(server.calls) + 9)
    server.script = lambda call: DROP
    run.work()
    result = report(run)
    assert (result.status, result.stopped, result.test) == ("spent", "budget spent", None)
    assert result.calls == len(server.calls) <= run.caps.calls
    server.script = script
    run.raise_budget(500)
    run.work()
    assert run.history.test


def test_a_batch_fills_the_concurrency(workspace, server, served):
    together = threading.Barrier(12, timeout=30)
    server.script = lambda call: (together.wait(), "positive")[1]
    setup, splits = served
    rows = (*splits.train, *splits.validation, *splits.test)
    assert evaluate_on(workspace, replace(setup, concurrency=12), rows, 12).unscored == 0


def test_trying_a_row_shows_the_requests_that_were_sent(workspace, server, served):
    setup, splits = served
    tried = tryouts.try_row(workspace, replace(setup, metric=""), splits.train[0])
    assert [(request.system, request.user) for request, _ in tried.exchanges] == [
        (call.system, call.user) for call in server.calls
    ]
    assert len(server.calls) == 2 and tried.rollout.output == "Noted."


def test_checking_a_model_is_free_unless_a_reply_is_asked_for(workspace, server):
    model = Model("openai:test-model", server.base_url())
    assert tryouts.check_model(workspace, model).reply is None and not server.calls
    assert tryouts.check_model(workspace, model, ask=True).reply == "Noted."


def test_eight_runs_share_a_workspace(workspace):
    setup, splits = practice()
    runs = [Workspace().create(replace(setup, options=replace(setup.options, seed=n)), splits) for n in range(8)]
    for run in runs:
        run.start("review")
    until(lambda: not any(run.working for run in runs))
    assert [summary.status for summary in workspace.runs()] == ["review"] * 8


def test_rows_of_a_deleted_run_are_erased(workspace):
    setup, splits = practice()
    run = workspace.create(setup, split([*splits.train]))
    run.work("review")
    text = next(iter(run.splits.train[0].inputs.values()))[:25].encode()

    def stored():
        return any(text in file.read_bytes() for file in workspace.home.glob("workspace.db*"))

    assert stored()
    workspace.delete(run.id)
    assert not stored() and workspace.runs() == []


def test_a_failure_inside_nested_work_keeps_its_cause(server):
    gate = Gate(connect("openai:test-model", server.base_url()))
    server.script = lambda call: HANG

    def work(number):
        if number == 0:
            return gate.ask(Request("agent", "", "Wait."))
        return map_in_threads(gate, lambda _: 1 / 0, [0])

    with pytest.raises(ZeroDivisionError):
        map_in_threads(gate, work, [0, 1])


def test_a_branch_keeps_a_rollback_that_was_made_after_the_end(workspace):
    run = workspace.create(*practice(max_calls=600, rounds=1), review="none")
    run.work()
    history = run.history
    vetoed = history.candidates[min(history.held(history.champion))]
    run.decide(Decision("veto", vetoed.id))
    assert run.prompts != history.prompts(history.champion)
    assert workspace.branch(run.id).prompts == run.prompts
