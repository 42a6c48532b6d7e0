"""What a run and a knowledge base show, as plain values that a fixture can keep."""

import json

from mapro_core.runs.labelling.sets import LabelSet, label_set_names
from mapro_core.runs.results.report import report

RESULT = ("status", "stopped", "prompts", "calls", "cost", "tokens", "rounds", "test")
DECISION = ("id", "kind", "candidate", "text", "other", "value")


def plain(value):
    return json.loads(json.dumps(value, default=vars))


def shown_by_run(run):
    history, result = run.history, report(run).to_json()
    rollouts = [trial.rollout for trial in history.trials]
    return plain(
        {
            "result": {key: result[key] for key in RESULT},
            "steps": [(step.round, step.stage, step.calls) for step in history.steps],
            "candidates": [(each.agent, each.parent, each.text) for each in history.candidates],
            "cards": [run.steering.status(history, each.id) for each in history.candidates if each.parent is not None],
            "pools": dict(history.pools),
            "faults": [fault.text for step in history.steps for fault in getattr(step, "faults", ())],
            "blames": [blame.text for blame in history.blames],
            "rollouts": [(each.score, [turn.output for turn in each.turns]) for each in rollouts],
            "rows": [len(rows) for rows in (run.splits.train, run.splits.validation, run.splits.test)],
            "decisions": [[getattr(decision, name) for name in DECISION] for decision in run.steering.decisions],
            "waiting": run.waiting,
            "exports": {form: run.export(form) for form in ("pipeline", "json", "diff")},
        }
    )


def shown_by_knowledge(base):
    return {
        key: {
            "entry": plain(
                [refinement.entry.text, refinement.entry.status, refinement.entry.avoid, refinement.entry.tags]
            ),
            "seen": sorted(f"{each.run}/{each.sighting.candidate}" for each in refinement.seen),
        }
        for key, refinement in base.refinements().items()
    }


def shown_by_turns(run):
    """What format 3 added to each turn: its route and its calls to tools. The input may be stored apart."""
    turns = (turn for trial in run.history.trials for turn in trial.rollout.turns)
    return plain(
        [
            (turn.agent, turn.input, turn.chose, [(use.name, use.arguments, use.result) for use in turn.tool_uses])
            for turn in turns
        ]
    )


def shown_by_labels(workspace):
    sets = {name: LabelSet(workspace, key) for key, name in label_set_names(workspace).items()}
    return {
        name: {
            "criteria": each.criteria,
            "labels": plain([(it.row.inputs, it.output, it.mark, it.correction, it.comment) for it in each.labels()]),
            "outputs": [rollout.output for rollout in each.rollouts(each.tally().ready).values()],
        }
        for name, each in sets.items()
    }
