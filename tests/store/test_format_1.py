"""A workspace written in store format 1. Every later release must open it whole: never write the file again."""

import gzip
from pathlib import Path

from mapro_core.runs.knowledge import KnowledgeBase
from mapro_core.runs.workspace import Workspace


def test_a_workspace_of_format_1_opens_whole_and_its_waiting_run_goes_on(tmp_path):
    stored = Path(__file__).with_name("format-1.sqlite.gz").read_bytes()
    (tmp_path / "workspace.db").write_bytes(gzip.decompress(stored))
    workspace = Workspace(tmp_path)
    runs = {summary.name: workspace.open(summary.id) for summary in workspace.runs()}

    history = runs["finished"].history
    assert (len(history.steps), len(history.trials), history.steps[-1].calls) == (20, 61, 223)
    assert (history.test.rows, history.test.before, history.test.after) == (10, 0.3, 0.7)
    assert "Reply with the label and nothing else." in runs["finished"].prompts["labeller"]
    assert len(runs["finished"].splits.train) == 20

    lessons = KnowledgeBase(workspace).lessons().values()
    assert "State the output format." in [lesson.entry.text for lesson in lessons]

    waiting = runs["waiting"]
    assert [(d.kind, d.text) for d in waiting.steering.decisions] == [("veto", "Too vague."), ("accept", "")]
    assert len(waiting.waiting) == 6
    waiting.set_review("none")
    waiting.work()
    assert waiting.status == "finished"
