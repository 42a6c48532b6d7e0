import gzip
import json
from dataclasses import replace

import pytest

from mapro_core.errors import InputError
from mapro_core.runs import archive
from mapro_core.runs.comparing.confirm import confirm_on
from mapro_core.runs.results.report import OUTDATED, SIMULATED, report
from mapro_core.runs.samples import recorded, samples
from mapro_core.runs.setup import Model, Models
from mapro_core.runs.workspace import Workspace
from mapro_core.search.steering.decisions import Decision
from tests.runs.world import practice


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """Its first round has one undone decision and one edit by a person."""
    run = Workspace(tmp_path_factory.mktemp("home")).create(*practice(400, None))
    run.work("review")
    card = next(card for card in run.waiting if run.history.candidates[card].agent == "labeller")
    run.decide(Decision("veto", card))
    run.undo()
    run.decide(Decision("edit", card, f"{run.pipeline.prompts['labeller']} Answer with one word only."))
    run.set_review("none")
    run.work()
    assert run.history.champion != run.history.start
    return run


def test_the_report_accounts_for_the_gain_row_by_row(finished):
    result = report(finished)
    gained = round((result.test.after - result.test.before) * result.test.rows)
    assert gained == len(result.fixed) - len(result.broken) and result.fixed
    assert all(change.row in finished.splits.test for change in result.fixed)
    assert result.notes[0] == SIMULATED and result.export_notes == (SIMULATED,)


def test_a_rollback_changes_the_prompts_and_outdates_the_test(finished):
    before = report(finished)
    edit = next(i for i in finished.history.held(finished.history.champion))
    finished.decide(Decision("veto", edit, "It reads badly."))
    after = report(finished)
    finished.undo()
    assert after.prompts != before.prompts and after.verdict == OUTDATED and after.earlier_test == before.test
    assert (after.to_json()["test"], after.fixed) == (None, ()) and "not been tested" in after.export_notes[-1]
    assert report(finished) == before


def test_a_branch_with_more_budget_goes_on_and_knows_that_its_test_rows_were_opened(finished):
    with pytest.raises(InputError, match="branch"):
        finished.raise_budget(1000)
    with pytest.raises(InputError, match="no round 99"):
        finished.workspace.branch(finished.id, 99)
    branch = finished.workspace.branch(finished.id, 1, max_calls=450)
    inherited = branch.history.steps
    assert inherited == finished.history.steps[: len(inherited)] and inherited[-1].round == 1
    branch.work()
    sent = [step.sent for step in branch.history.steps]
    assert branch.status == "finished" and sent == sorted(sent)
    assert report(branch).opened == finished.history.test.rows and report(finished).opened == 0


def test_fresh_rows_leave_out_those_that_the_run_used(finished):
    with pytest.raises(InputError, match="already used"):
        confirm_on(finished, finished.splits.train)
    used = finished.history.test.rows
    fresh = confirm_on(finished, (*finished.splits.test, *finished.splits.validation[:3]))
    assert (fresh.comparison.rows, fresh.skipped) == (len(finished.splits.test) - used, used + 3)


def test_a_saved_run_opens_elsewhere_as_it_was_and_only_once(finished, workspace):
    content = archive.save(finished)
    opened = archive.load(workspace, content)
    assert replace(report(opened), run=finished.id) == report(finished)
    assert opened.steering == finished.steering
    assert archive.load(workspace, content).id == opened.id


def test_an_opened_run_can_name_no_endpoint_and_run_no_code(finished, workspace, tmp_path):
    (tmp_path / "own.py").write_text("raise SystemExit('It was loaded.')", encoding="utf-8")
    saved = json.loads(gzip.decompress(archive.save(finished)))
    saved["setup"] |= {"recorded": False, "executor": f"{tmp_path / 'own.py'}:run"}
    saved["setup"]["models"]["default"] = {"spec": "openai:x", "base_url": "http://127.0.0.1:1", "api_key_env": "A"}
    opened = archive.load(workspace, gzip.compress(json.dumps(saved).encode()))
    assert opened.setup.models == Models(Model("openai:x"))
    with pytest.raises(InputError, match="opened from a file"):
        workspace.branch(opened.id, 1)


def test_a_damaged_file_is_refused_and_leaves_nothing_behind(finished, workspace):
    content = archive.save(finished)
    gapped = json.loads(gzip.decompress(content))
    del gapped["steps"][:-1]
    for damaged in (b"", b"text", content[:-40], gzip.compress(b"null"), gzip.compress(json.dumps(gapped).encode())):
        with pytest.raises(InputError, match="not a run"):
            archive.load(workspace, damaged)
    assert workspace.runs() == []


def test_every_sample_and_recorded_run_opens(workspace):
    assert sum(sample.practice and len(sample.rows) >= 100 for sample in samples()) >= 3
    assert all(sample.source.pipeline.agents and sample.rows for sample in samples())
    for path in recorded():
        assert not archive.load(workspace, path.read_bytes()).simulated
