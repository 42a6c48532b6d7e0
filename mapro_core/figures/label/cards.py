"""A row and its output as HTML, to be marked, or beside the grader's reasons. All text is escaped."""

from html import escape

from mapro_core.execution.rollout import Rollout
from mapro_core.figures.blocks import note, tag
from mapro_core.figures.rollout import rollout_html, row_html
from mapro_core.pipeline.graph import Pipeline
from mapro_core.runs.labelling.rubric import Disagreement
from mapro_core.runs.values.rows import Label


def label_card(pipeline: Pipeline, label: Label, rollout: Rollout | None = None) -> str:
    """The input beside the output. A rollout's turns are there to be unfolded."""
    output = f"<p>{escape(label.output)}</p>" if label.output else "<small>Nothing was written.</small>"
    stops = dict.fromkeys(turn.stop for turn in (rollout.turns if rollout else ()) if turn.stop != "done")
    title = " ".join(["Output", *(tag(stop, "bad") for stop in stops)])
    turns = ""
    if rollout:
        every_turn = rollout_html(pipeline, {"": rollout}, with_result=False)
        turns = f'<details class="turns"><summary>Every turn (T)</summary>{every_turn}</details>'
    return (
        f'<div class="rollout to-mark"><div><small>Input</small>{row_html(label.row)}</div>'
        f'<div><small>{title}</small><div class="given output">{output}</div></div></div>{turns}'
    )


def disagreement_card(pipeline: Pipeline, disagreement: Disagreement) -> str:
    label = disagreement.label
    yours, graders = ("good", "bad") if label.mark == "right" else ("bad", "good")
    verdict = "the grader fails it" if label.mark == "right" else "the grader passes it"
    return (
        f"<article><header><b>Row {label.place + 1}</b>{tag(f'you marked it {label.mark}', yours)}"
        f"{tag(verdict, graders)}</header>{label_card(pipeline, label)}{note('The grader:', disagreement.reason)}"
        f"{note('Your comment:', label.comment) if label.comment else ''}</article>"
    )
