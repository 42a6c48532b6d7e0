"""Training rows as cards: those of a fault, those on which a mutation was tried, and those whose answer is in doubt."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape

from mapro_core.data.rows import Row
from mapro_core.data.table import as_text
from mapro_core.execution.rollout import Rollout
from mapro_core.figures.blocks import Block, button, footer, form, tag, text_area
from mapro_core.figures.review.blames import BlameLine
from mapro_core.figures.rollout import rollout_html, row_html, score_tag
from mapro_core.pipeline.requests import row_text
from mapro_core.runs.run import Run
from mapro_core.search.faults import fails, standing
from mapro_core.search.history import History
from mapro_core.search.outcome import rollouts_behind
from mapro_core.search.records import Trial
from mapro_core.search.steps import Surveyed

SUMMARY_CHARACTERS = 200


@dataclass(frozen=True)
class RowCard:
    """`rollouts` are by the title of their column, and `label` is a tag that stands before the row's text."""

    row: str
    rollouts: Mapping[str, Rollout]
    label: str


def rows_of_fault(history: History, line: BlameLine) -> list[RowCard]:
    """A row that passes now is shown beside the rollout in which it failed. Those that still fail come first."""
    if line.trial is not None:
        rollout = history.trials[line.trial].rollout
        return [RowCard(rollout.row, {"": rollout}, score_tag(rollout))]
    if line.status is None:
        return []
    now, failed = standing(history), _failures(history, line.number - 1)
    failing, passing, unrun = [], [], []
    for row in line.rows:
        latest = history.training[now[row]] if row in now else failed.get(row)
        if latest is None:
            unrun.append(RowCard(row, {}, tag("read, not run")))
        elif fails(latest) or row not in failed:
            failing.append(RowCard(row, {"": latest.rollout}, score_tag(latest.rollout)))
        else:
            both = {"When it failed": failed[row].rollout, "Now": latest.rollout}
            passing.append(RowCard(row, both, tag("✓ passes now", "good")))
    return [*failing, *passing, *unrun]


def rows_of_mutation(history: History, mutation: int) -> list[RowCard]:
    """Those that it broke come first, since they are what a person may object to."""
    evidence, rollouts = history.evidence[mutation], rollouts_behind(history, mutation)
    kinds = {
        tag("✕ broken", "bad"): evidence.broken,
        tag("broke in a trial of several mutations", "partly"): evidence.unexplained,
        tag("✓ fixed", "good"): evidence.fixed,
        tag("not fixed", "partly"): evidence.failing,
        tag("no worse"): evidence.passing,
    }
    cards: dict[str, RowCard] = {}
    for label, rows in kinds.items():
        for row in rows:
            both = dict(zip(("Before", "After"), rollouts[row], strict=True)) if row in rollouts else {}
            cards.setdefault(row, RowCard(row, both, label))
    return list(cards.values())


def rows_in_doubt(run: Run) -> list[RowCard]:
    """The blamer's doubts, then the rows that a person has settled."""
    label = tag("in doubt", "partly")
    doubts = [RowCard(doubt.row.id, {"": doubt.rollout} if doubt.rollout else {}, label) for doubt in run.doubts]
    return doubts + [RowCard(row, {}, "") for row in run.steering.corrections]


def row_blocks(run: Run, cards: Sequence[RowCard], marks: Mapping[str, str] | None = None) -> Iterator[Block]:
    """The first is unfolded. `marks` are words to put beside agents."""
    history, rows, corrections = run.history, run.rows, run.steering.corrections
    for place, card in enumerate(cards):
        row, correction = rows[card.row], corrections.get(card.row)
        label, undo = card.label, []
        if correction:
            label = tag("set aside by you" if correction.kind == "aside" else "corrected by you", "waits")
            undo = [button("Undo", "undo", correction.id, key="u")]
        body = f'<div class="rollout">{row_html(row)}</div>'
        if card.rollouts and not correction:
            body = rollout_html(history.pipeline, card.rollouts, row, marks=marks)
        controls = footer(undo, []) if correction else _controls(row)
        yield (
            f"row-{row.id}",
            f'<article class="row" tabindex="0" data-row="{escape(row.id)}"><details{" open" if place == 0 else ""}>'
            f"<summary>{label} {escape(row_text(row.inputs)[:SUMMARY_CHARACTERS])}</summary>{body}{controls}"
            "</details></article>",
        )


def _failures(history: History, fault: int) -> dict[str, Trial]:
    """By row, the failure that the blamer was shown, or for a row that it only read, the first one since."""
    surveys = (survey for survey in history.events(Surveyed) if survey.round <= history.faults[fault].round)
    surveyed = (trial for survey in surveys for trial in survey.trials if trial.split == "train")
    return {trial.rollout.row: trial for trial in (*reversed(history.training.values()), *surveyed) if fails(trial)}


def _controls(row: Row) -> str:
    answer = text_area("The right answer", "" if row.target is None else as_text(row.target))
    hint = "For this run and its branches. Your data file is not changed."
    correcting = form("Correct the answer", field=answer, acts={"correct": "Use this answer"}, hint=hint)
    return footer([button("Set the row aside", "aside", hint="The search leaves it out")], [correcting])
