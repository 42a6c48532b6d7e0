"""Files that the release of store format 1 wrote. Every later release must open them whole: never write them again.

`format-1.json.gz` is a run on a real model. The other runs are simulated, and those named after a method hold vetoes,
edits, written prompts, blames and overrides. `format-1-expected.json.gz` is what that release showed for each run.
"""

import gzip
import json
from dataclasses import replace
from pathlib import Path

import pytest

from mapro_core.runs import archive
from mapro_core.runs.results.report import report
from mapro_core.runs.workspace import Workspace
from mapro_core.search.steering.decisions import Decision

HERE = Path(__file__).parent
EXPECTED = json.loads(gzip.decompress((HERE / "format-1-expected.json.gz").read_bytes()))
SAVED = ("format-1.json.gz", "format-1-mapro.json.gz", "format-1-paper.json.gz")


def check_is_as_it_was(run, expected):
    history, reported = run.history, report(run).to_json()
    assert {key: reported[key] for key in expected["report"]} == expected["report"]
    assert [candidate.text for candidate in history.candidates] == expected["candidates"]
    assert {name: list(pool) for name, pool in history.pools.items()} == expected["pools"]
    assert [blame.text for blame in history.blames] == expected["blames"]
    assert run.steering.decisions == tuple(Decision(**fields) for fields in expected["decisions"])
    assert list(run.waiting) == expected["waiting"]
    assert {form: run.export(form) for form in expected["exports"]} == expected["exports"]
    for mutation, prompts in expected["rollbacks"].items():
        run.decide(Decision("veto", int(mutation)))
        assert run.prompts == prompts
        run.undo()


@pytest.mark.parametrize("name", SAVED)
def test_a_saved_run_of_format_1_opens_as_it_was_and_can_be_saved_again(name, tmp_path):
    run = archive.load(Workspace(), (HERE / name).read_bytes())
    again = archive.load(Workspace(tmp_path / "other"), archive.save(run))
    for opened in (run, again):
        check_is_as_it_was(opened, EXPECTED[name])


@pytest.mark.parametrize("name", SAVED[1:])
def test_a_run_of_format_1_goes_on_from_each_stage(name):
    workspace = Workspace()
    whole = archive.load(workspace, (HERE / name).read_bytes())
    setup = replace(whole.setup, recorded=False, recorded_spend={}, options=replace(whole.setup.options, rounds=1))
    places = {step.stage: place for place, step in reversed(list(enumerate(whole.history.steps[:-1], 1))) if step.round}
    for place in places.values():
        run = workspace.open(workspace.store.branch(whole.id, place, "unfinished", setup.to_json()))
        run.set_review("none")
        run.work()
        assert run.status == "finished" and run.history.steps[:place] == whole.history.steps[:place]


def test_a_workspace_of_format_1_opens_whole_and_its_waiting_run_goes_on(tmp_path):
    (tmp_path / "workspace.db").write_bytes(gzip.decompress((HERE / "format-1.sqlite.gz").read_bytes()))
    workspace = Workspace(tmp_path)
    assert (tmp_path / "workspace.db.format-1.backup").exists()
    runs = {summary.name: workspace.open(summary.id) for summary in workspace.runs()}
    for name, run in runs.items():
        check_is_as_it_was(run, EXPECTED[name])

    history = runs["finished"].history
    assert (len(history.steps), len(history.trials), history.steps[-1].calls) == (20, 61, 223)
    assert (history.test.rows, history.test.before, history.test.after) == (10, 0.3, 0.7)
    assert "Reply with the label and nothing else." in runs["finished"].prompts["labeller"]
    assert len(runs["finished"].splits.train) == 20

    refinements = workspace.knowledge.refinements().values()
    assert "State the output format." in [refinement.entry.text for refinement in refinements]

    waiting = runs["waiting"]
    assert [(d.kind, d.text) for d in waiting.steering.decisions] == [("veto", "Too vague."), ("accept", "")]
    assert len(waiting.waiting) == 6
    waiting.set_review("none")
    waiting.work()
    assert waiting.status == "finished"
