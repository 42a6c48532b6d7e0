"""Reads the refinements of a run out of its history."""

import re
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from functools import lru_cache

from mapro_core.knowledge.records import (
    MOST_CHARACTERS,
    MOST_WHEN_CHARACTERS,
    Entry,
    Outcome,
    Place,
    Sighting,
    digest,
    one_line,
    wording_of,
)
from mapro_core.knowledge.sentences import sentences, words
from mapro_core.pipeline.graph import Pipeline
from mapro_core.search.belief.constants import LEAST_TRUST
from mapro_core.search.belief.opinions import typical_opinion
from mapro_core.search.history import History
from mapro_core.search.mutations import recast
from mapro_core.search.outcome import left_out
from mapro_core.search.records import Candidate, Estimate, Evidence, Mutation
from mapro_core.search.refinement_names import tidy_name
from mapro_core.search.steering.decisions import Steering
from mapro_core.search.task import Task

ROWS_THAT_NAME_A_SPLIT = 500
NOT_REUSABLE = ("examples", "tidy", "variant")  # They hold rows, or say nothing that the prompt did not.
# A list's bullet or number belongs to the prompt, not to the refinement.
_LIST_MARK = re.compile(r"^[ \t]*(?:[-*\u2022]|\d+[.)])[ \t]+")
_SENTENCE_BREAK = re.compile(r"\n|(?<=[^\d\s][.!?]) |[\u3002\uff01\uff1f]")
_UNTRIED = Evidence(False, (), ())


def place_of(pipeline: Pipeline, agent: str) -> Place:
    if agent in pipeline.outputs:
        return "last"
    return "middle" if pipeline.parents(agent) else "first"


def changed_text(history: History, candidate: int) -> tuple[str, bool] | None:
    """The text that a mutation brought in, or else the text that it deleted and True. A reordering has none."""
    found = history.candidates[candidate]
    if found.parent is None or found.stopped or not found.edit or found.edit.kind in NOT_REUSABLE:
        return None
    before = history.candidates[found.parent].text
    added = _only_in(found.text, before)
    is_one_section = len(found.edit.replacements) == 1 and "\n" in added
    if added and (is_one_section or _is_recast(found)):
        passage = _changed_passage(found.edit, before, found.text)
        added = passage if len(passage) <= MOST_CHARACTERS else added
    text = added or _only_in(before, found.text)
    return (text, not added) if words(text) and len(text) <= MOST_CHARACTERS else None


def saved_mutations(history: History, steering: Steering, entries: Iterable[Entry]) -> frozenset[int]:
    """Those whose text is an approved entry: one to avoid, for a deletion or a vetoed addition."""
    approved = {(wording_of(entry.text), entry.avoid) for entry in entries if entry.status == "approved"}

    def is_saved(mutation: int) -> bool:
        if not (changed := changed_text(history, mutation)):
            return False
        text, deleted = changed
        return (wording_of(text), deleted != (steering.status(history, mutation) == "vetoed")) in approved

    return frozenset(found.id for found in history.candidates if approved and is_saved(found.id))


def sighting_of(history: History, steering: Steering, found: Candidate, model: str) -> Sighting | None:
    """The mutation's refinement and its record. It has yet to be cleared of quotations."""
    if not (changed := changed_text(history, found.id)):
        return None
    text, deleted = changed
    outcome = _outcome(history, steering, found.id)
    is_replaced = outcome == "replaced"
    rows = _UNTRIED if deleted or is_replaced else history.evidence.get(found.id, _UNTRIED)
    before = history.candidates[found.parent or 0].text
    return Sighting(
        found.id,
        text,
        found.agent,
        place_of(history.pipeline, found.agent),
        model,
        outcome,
        deleted,
        None if is_replaced else _of_having(history.effects.get(found.id), deleted),
        seeded_by=found.refinement,
        when="" if deleted else _fault_of(history, found),
        name="" if deleted else _name_of(history, found),
        general=found.general,
        rewrote=not deleted and (_is_recast(found) or bool(_only_in(before, found.text))),
        fixed=len(rows.fixed),
        failing=len(rows.failing),
        broke=len(rows.broken),
        passing=len(rows.passing),
    )


def sightings(
    task: Task, history: History, steering: Steering, model_of: Callable[[str], str], inherited: int = 0
) -> Iterator[Sighting]:
    """The run's mutations, but for those a guard stopped and those of the steps that a branch `inherited`."""
    readings, turned_down = _judge_readings(history), left_out(history, steering)
    rows = digest([row.id for row in task.splits.train[:ROWS_THAT_NAME_A_SPLIT]])
    for found in (candidate for step in history.steps[inherited:] for candidate in step.candidates):
        withdrawn = found.decision is not None and found.decision not in steering.ids
        model = history.model_of(found.id) or model_of(found.agent)
        if withdrawn or not (seen := sighting_of(history, steering, found, model)):
            continue
        is_of_format_1 = found.edit and found.edit.kind == "sentence"  # Its counts stay as they were stored.
        if seen.outcome == "adopted" and found.id in turned_down and not is_of_format_1:
            seen = replace(seen, outcome="accepted")
        judged = None if seen.outcome == "replaced" else _of_having(readings.get(found.id), seen.deleted)
        trial = digest(rows, seen.model, task.options.seed, found.id, wording_of(found.text), length=8)
        yield replace(seen, judged=judged, trial=trial if seen.effect or judged else "")


@lru_cache(maxsize=512)  # The Review page asks for each card on every click.
def _only_in(text: str, other: str) -> str:
    """The sentences that the other text lacks. A section keeps its lines.

    It stays whole, since an example's answer is often a line that the prompt has already.
    """
    known = {sentence for line in other.splitlines() for sentence in _sentences_of(line)}
    ours, lines = text.splitlines(), []
    for change, _, _, start, end in SequenceMatcher(None, other.splitlines(), ours, autojunk=False).get_opcodes():
        block = [line.rstrip() for line in ours[start:end]]
        new = [part for line in block if (part := _new_part(line, known))]
        is_section = len(new) > 1 or (change == "insert" and len(list(filter(None, block))) > 1)
        lines += block if new and is_section else new
    return _LIST_MARK.sub("", lines[0]).strip() if len(lines) == 1 else "\n".join(lines).strip()


@lru_cache(maxsize=512)
def _changed_passage(mutation: Mutation, before: str, after: str) -> str:
    """In whole sentences, from its first change to its last, with whatever it kept between them."""
    start = min(each.start for each in mutation.replacements)
    end = len(after) - (len(before) - max(each.end for each in mutation.replacements))
    start += len(after[start:end]) - len(after[start:end].lstrip())
    end = start + len(after[start:end].rstrip())
    breaks = [0, *(found.end() for found in _SENTENCE_BREAK.finditer(after)), len(after)]
    passage = after[max(place for place in breaks if place <= start) : min(place for place in breaks if place >= end)]
    return "\n".join(line.rstrip() for line in passage.splitlines()).strip()


def _new_part(line: str, known: Container[str]) -> str:
    own = _sentences_of(line)
    new = [sentence for sentence in own if sentence not in known]
    return line if new and new == own else " ".join(new)


def _sentences_of(line: str) -> list[str]:
    return sentences(_LIST_MARK.sub("", line))


def _is_recast(found: Candidate) -> bool:
    """Or a person's version of one. No other mutation answers several faults."""
    return bool(found.faults)


def _name_of(history: History, found: Candidate) -> str:
    """All recasts of one agent have one name, so that they add up to one refinement."""
    if _is_recast(found):
        return tidy_name(f"{history.pipeline.name} {found.agent} -> recast")
    # Half of a pair is not the refinement that the mutator named.
    return found.lesson if found.pair is None else ""


def _fault_of(history: History, found: Candidate) -> str:
    """As the blamer first put it. What a person typed about a fault stays in its run."""
    if _is_recast(found):
        return recast.WHY
    fault = None if found.fault is None else history.first_found.get(found.fault)
    if not fault or fault.decision is not None:
        return found.lesson.partition(" -> ")[0]
    text = one_line(fault.text)
    return text if len(text) <= MOST_WHEN_CHARACTERS else found.lesson.partition(" -> ")[0]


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
    if status == "edited":
        return "replaced"
    # A veto also holds for other mutations of the same wording, but is one person's word and counts once.
    return "vetoed" if status == "vetoed" and candidate in steering.verdicts else "pending"
