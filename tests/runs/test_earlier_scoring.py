import gzip
import os
from pathlib import Path

import pytest

from mapro_core.runs.results.report import RESCORED, report
from mapro_core.runs.workspace import Workspace
from tests.runs.world import practice

OLD = gzip.decompress((Path(__file__).parents[1] / "store" / "format-1.sqlite.gz").read_bytes())


@pytest.fixture
def old_home(tmp_path):
    (tmp_path / "workspace.db").write_bytes(OLD)
    return tmp_path


def named(workspace, name):
    return next(workspace.open(summary.id) for summary in workspace.runs() if summary.name == name)


def test_only_a_run_that_goes_on_under_a_new_scoring_rule_says_so(old_home):
    workspace = Workspace(old_home)
    finished, waiting = named(workspace, "finished"), named(workspace, "waiting")
    branch = workspace.branch(finished.id, 0, max_calls=300)
    assert not any(RESCORED in report(run).notes for run in (finished, waiting, branch))
    scores = [trial.rollout.score for trial in waiting.history.trials]
    new = workspace.create(*practice(rounds=1))
    for run in (waiting, branch, new):
        run.set_review("none")
        run.work()
    assert [RESCORED in report(run).notes for run in (waiting, branch, new)] == [True, True, False]
    assert [trial.rollout.score for trial in waiting.history.trials[: len(scores)]] == scores


def test_a_read_only_workspace_of_an_earlier_format_is_read_and_left_as_it_is(old_home, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    assert report(named(Workspace(old_home), "finished")).test.after == 0.7
    assert (old_home / "workspace.db").read_bytes() == OLD
