"""Reads the lessons of a run out of its history."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from mapro_core.knowledge.quoting import quotes_a_row
from mapro_core.knowledge.records import MOST_CHARACTERS, Outcome, Place, Sighting, digest, wording_of
from mapro_core.knowledge.sentences import sentences, words
from mapro_core.pipeline.graph import Pipeline
from mapro_core.search.belief.constants import LEAST_TRUST
from mapro_core.search.belief.opinions import typical_opinion
from mapro_core.search.history import History
from mapro_core.search.records import Estimate
from mapro_core.search.steering import Steering
from mapro_core.search.steps import Blamed
from mapro_core.search.task import Task

UNUSED_ROWS_CHECKED = 500
NO_LESSON = ("examples", "tidy", "variant", "recast")  # They hold rows, or say nothing that the prompt did not.
_LIST_MARK = re.compile(
    r"^[ \t]*(?:[-*\u2022]|\d+[.)])[ \t]+", re.MULTILINE
)  # It belongs to the prompt, not the lesson.


def place_of(pipeline: Pipeline, agent: str) -> Place:
    if agent == pipeline.output:
        return "last"
    return "middle" if pipeline.parents(agent) else "first"


def lesson_of(history: History, candidate: int) -> tuple[str, bool] | None:
    """The text that a mutation brought in, or else the text that it deleted and True. A reordering has none."""
    found = history.candidates[candidate]
    if found.parent is None or found.stopped or not found.edit or found.edit.kind in NO_LESSON:
        return None
    before, after = (sentences(_LIST_MARK.sub("", each.text)) for each in (history.candidates[found.parent], found))
    added = [sentence for sentence in after if sentence not in before]
    text = " ".join(added or (sentence for sentence in before if sentence not in after))
    return (text, not added) if words(text) and len(text) <= MOST_CHARACTERS else None


def quotation_check(task: Task, history: History) -> Callable[[str], bool]:
    """A test of whether a text quotes a row: any that the run has used, or one of the first of each split."""
    used = {trial.rollout.row for trial in history.trials}
    used.update(row for event in history.events(Blamed) for row in event.read)
    splits = (task.splits.train, task.splits.validation, task.splits.test)
    rows = [row for split in splits for i, row in enumerate(split) if i < UNUSED_ROWS_CHECKED or row.id in used]
    return cache(lambda text: quotes_a_row(text, rows, task.splits.train))


def sightings(
    task: Task, history: History, steering: Steering, model_of: Callable[[str], str], inherited: int = 0
) -> Iterator[Sighting]:
    """The run's mutations, but for those a guard stopped and those of the steps that a branch `inherited`."""
    is_quotation, readings = quotation_check(task, history), _judge_readings(history)
    rows = digest([row.id for row in task.splits.train[:UNUSED_ROWS_CHECKED]])
    places = {name: place_of(task.pipeline, name) for name in task.pipeline.names}
    for found in (candidate for step in history.steps[inherited:] for candidate in step.candidates):
        withdrawn = found.decision is not None and found.decision not in steering.ids
        if withdrawn or not (lesson := lesson_of(history, found.id)):
            continue
        text, deleted = lesson
        if found.origin != "knowledge" and is_quotation(text):
            continue
        effect, judged = (_of_having(each.get(found.id), deleted) for each in (history.effects, readings))
        model = model_of(found.agent)
        yield Sighting(
            found.id,
            text,
            found.agent,
            places[found.agent],
            model,
            _outcome(history, steering, found.id),
            deleted,
            effect,
            digest(rows, model, task.options.seed, found.id, wording_of(found.text), length=8)
            if effect or judged
            else "",
            found.refinement,
            judged,
        )


def _judge_readings(history: History) -> dict[int, Estimate]:
    """What the judge's opinions say of each edit's effect. The less it has agreed with results, the less they say."""
    trust = history.selection.trust.mean if history.selection and history.selection.trust else 0.0
    if trust < LEAST_TRUST:
        return {}
    scale, error = trust * typical_opinion(history), (1 - trust**2) ** 0.5 / trust
    return {edit: Estimate(opinion.mean / scale, error) for edit, opinion in history.opinions.items()}


def _of_having(effect: Estimate | None, deleted: bool) -> Estimate | None:
    return effect and Estimate(round(-effect.mean if deleted else effect.mean, 4), max(round(effect.sd, 4), 1e-4))


def _outcome(history: History, steering: Steering, candidate: int) -> Outcome:
    status = steering.status(history, candidate)
    if status == "accepted":
        return "adopted" if candidate in history.adopted else "accepted"
    # A veto also holds for other mutations of the same wording, but is one person's word and counts once.
    return "vetoed" if status == "vetoed" and candidate in steering.verdicts else "pending"
