"""Write the fixtures of store format 3: python -m tests.store.make_format_3

They are a workspace, a saved run, a knowledge file, and what each showed. Every run is simulated. Once a release has
written this format, never write them again: copy this script for the next format.
"""

import gzip
import json
import tempfile
from dataclasses import replace
from pathlib import Path

from mapro_core.data.labels import first_labels
from mapro_core.data.splits import split
from mapro_core.execution.rollout import LONG_TEXT
from mapro_core.runs import archive
from mapro_core.runs.labelling.inputs import Inputs
from mapro_core.runs.labelling.outputs import make_outputs
from mapro_core.runs.labelling.sets import Subject, create_label_set
from mapro_core.runs.samples import sample
from mapro_core.runs.setup import Model, Models, Setup
from mapro_core.runs.workspace import Workspace
from mapro_core.search.steering.decisions import Decision
from mapro_core.search.task import Options
from tests.store.shown import shown_by_knowledge, shown_by_labels, shown_by_run, shown_by_turns

HERE = Path(__file__).parent
TICKETS, DESK = sample("ticket-routing"), sample("support-desk")


def setup_of(found, seed=0):
    options = Options(rounds=1, pool_size=3, seed=seed)
    return Setup(found.source, found.metric, Models(Model("practice")), options, max_calls=600)


def finished_run(workspace):
    run = workspace.create(setup_of(TICKETS), split(TICKETS.rows[:48]), "finished", "all")
    run.work()
    vetoed, *accepted = run.waiting
    start = run.history.candidates[run.history.start[0]]
    run.decide(Decision("veto", vetoed, "Too vague."), *(Decision("accept", each) for each in accepted))
    run.decide(Decision("write", start.id, f"{start.text} Name the product."))
    run.decide(Decision("rule", start.id, "Keep the customer's own words."))
    run.decide(Decision("correct", 0, '"billing"', row=run.splits.train[0].id))
    run.decide(Decision("aside", 0, row=run.splits.train[1].id))
    run.decide(Decision("pin", start.id))
    run.undo()
    run.set_review("none")
    run.work()
    return run


def unfinished_run(workspace):
    """One of its rows is long enough to be stored apart from the steps."""
    splits = split(TICKETS.rows[:32])
    first, *others = splits.train
    long_row = replace(
        first, inputs={name: text + " Please." * (LONG_TEXT // 8) for name, text in first.inputs.items()}
    )
    run = workspace.create(setup_of(TICKETS, seed=1), replace(splits, train=(long_row, *others)), "unfinished", "all")
    run.work()
    run.decide(Decision("veto", run.waiting[0], "Too long."))
    return run


def routed_run(workspace):
    run = workspace.create(setup_of(DESK), split(DESK.rows[:32]), "routed", "none")
    run.work()
    return run


def add_knowledge(base):
    base.write(text="State the unit.", tags=("format",))
    base.write(text="Think aloud at length.", avoid=True)
    base.amend([next(refinement.entry for refinement in base.refinements().values() if refinement.seen)], "approved")


def add_labels(workspace):
    inputs = Inputs("four tickets", first_labels(TICKETS.rows[:4]))
    labels = create_label_set(workspace, Subject(TICKETS.source, TICKETS.name, simulated=True), inputs)
    make_outputs(labels, setup_of(TICKETS), most=3)
    labels.label(0, "right")
    labels.label(1, "wrong", "billing", "It is about a charge.")
    labels.set_criteria("Names one team.")


def write(folder):
    with tempfile.TemporaryDirectory() as home:
        workspace = Workspace(home)
        runs = [make(workspace) for make in (finished_run, unfinished_run, routed_run)]
        add_knowledge(workspace.knowledge)
        add_labels(workspace)
        expected = {
            "runs": {run.name: shown_by_run(run) for run in runs},
            "knowledge": shown_by_knowledge(workspace.knowledge),
            "turns": {run.name: shown_by_turns(run) for run in runs},
            "labels": shown_by_labels(workspace),
        }
        files = {
            "format-3-expected.json.gz": json.dumps(expected).encode(),
            "format-3.json.gz": gzip.decompress(archive.save(runs[0])),
            "format-3.yaml.gz": workspace.knowledge.export().encode(),
        }
        workspace.database.compact()
        workspace.database.close()
        files["format-3.sqlite.gz"] = workspace.database.path.read_bytes()
    for name, content in files.items():
        if any(str(path).encode() in content for path in (home, HERE.parents[1])):
            raise SystemExit(f"{name} would hold a path of this machine, so nothing was written.")
    for name, content in files.items():
        (folder / name).write_bytes(gzip.compress(content, mtime=0))


if __name__ == "__main__":
    write(HERE)
