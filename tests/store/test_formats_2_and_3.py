"""Files that the code of store formats 2 and 3 wrote, with what it showed. Every later release must open them whole.

The runs are simulated. Those of format 2 were written by commit 27a6618, and those of format 3 by `make_format_3.py`.
"""

import gzip
import json
from pathlib import Path

import pytest

from mapro_core.errors import InputError
from mapro_core.runs import archive
from mapro_core.runs.workspace import Workspace
from tests.knowledge.bases import take_in
from tests.store.shown import shown_by_knowledge, shown_by_labels, shown_by_run, shown_by_turns

HERE = Path(__file__).parent
each_format = pytest.mark.parametrize("number", [2, 3])


def unzipped(name):
    return gzip.decompress((HERE / f"{name}.gz").read_bytes())


def expected(number):
    return json.loads(unzipped(f"format-{number}-expected.json"))


def opened(number, home):
    """The workspace, and its runs by name."""
    (home / "workspace.db").write_bytes(unzipped(f"format-{number}.sqlite"))
    workspace = Workspace(home)
    return workspace, {summary.name: workspace.open(summary.id) for summary in workspace.runs()}


@each_format
def test_a_workspace_opens_with_its_runs_and_its_knowledge(number, tmp_path):
    workspace, runs = opened(number, tmp_path)
    assert {name: shown_by_run(run) for name, run in runs.items()} == expected(number)["runs"]
    assert shown_by_knowledge(workspace.knowledge) == expected(number)["knowledge"]


@each_format
def test_an_unfinished_run_goes_on_from_where_it_stood(number, tmp_path):
    run = opened(number, tmp_path)[1]["unfinished"]
    before, [veto] = tuple(run.history.steps), run.steering.decisions
    run.set_review("none")
    run.work()
    assert run.status == "finished" and tuple(run.history.steps[: len(before)]) == before
    assert run.steering.status(run.history, veto.candidate) == "vetoed"
    assert run.history.test.after > run.history.test.before


@each_format
def test_a_saved_run_opens_as_it_was_and_can_be_saved_again(number, tmp_path):
    run = archive.load(Workspace(), (HERE / f"format-{number}.json.gz").read_bytes())
    again = archive.load(Workspace(tmp_path / "other"), archive.save(run))
    assert shown_by_run(run) == shown_by_run(again) == expected(number)["runs"]["finished"]


def test_a_run_too_large_to_be_opened_again_is_not_saved(monkeypatch):
    run = archive.load(Workspace(), (HERE / "format-3.json.gz").read_bytes())
    monkeypatch.setattr(archive, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="limit of a saved run"):
        archive.save(run)


@each_format
def test_a_knowledge_file_opens_with_every_entry_and_its_evidence(number):
    base = Workspace().knowledge
    take_in(base, unzipped(f"format-{number}.yaml").decode())
    assert shown_by_knowledge(base) == expected(number)["knowledge"]


def test_a_workspace_of_format_3_keeps_its_routes_tool_calls_long_texts_and_labels(tmp_path):
    workspace, runs = opened(3, tmp_path)
    turns = {name: shown_by_turns(run) for name, run in runs.items()}
    assert turns == expected(3)["turns"]
    assert any(chose for _, _, chose, _ in turns["routed"]) and any(uses for *_, uses in turns["routed"])
    assert workspace.database.query("SELECT count(*) FROM step_texts") != [(0,)]
    assert shown_by_labels(workspace) == expected(3)["labels"] != {}
