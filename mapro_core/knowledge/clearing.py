"""Clear a run's sightings of whatever quotes its rows, before they enter the knowledge base."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import groupby

from mapro_core.data.rows import make_row
from mapro_core.knowledge.quoting import quotations
from mapro_core.knowledge.records import Sighting, one_line
from mapro_core.search.history import History
from mapro_core.search.mutations.copying import CopyGuard
from mapro_core.search.task import Task

LEAST_TABLE_LINES = 3
LEAST_HEADING_WORDS = 6  # A shorter line from a row could pass for anybody's words.
_TABLE_LINE = re.compile(r"\w.*\s(?:=|=>|->|\u2192)\s+\S")


def cleared(task: Task, history: History, seen: Collection[Sighting], verdicts: dict[str, bool]) -> list[Sighting]:
    """Without the sightings whose text quotes a row, and without any fault or name that does.

    Of a section that does, its table of cases is kept. That was never tried alone, so the mutator has to fit it anew.
    Every row of the run is read, so `verdicts` keeps for the next call whether each text is a quotation.
    """
    approved = {refinement.text for refinement in task.refinements}

    def judge(texts: Iterable[str]) -> None:
        if new := set(filter(None, texts)) - approved - verdicts.keys():
            quoting = _quotations(task, history, new)
            verdicts.update((text, text in quoting) for text in new)

    judge(text for each in seen for text in (each.text, *each.text.splitlines(), each.when, each.name))
    shortened = [_only_its_table(each, verdicts) if verdicts.get(each.text) else each for each in seen]
    judge(each.text for each in shortened)
    return [
        replace(
            each,
            when=_case_of(each.name, verdicts) if verdicts.get(each.when) else each.when,
            name="" if verdicts.get(each.name) else each.name,
        )
        for each in shortened
        if not verdicts.get(each.text)
    ]


def _only_its_table(seen: Sighting, verdicts: dict[str, bool]) -> Sighting:
    """Its opening sentence and its lines such as "late parcel -> shipping", less any that quote a row.

    Examples go whole: the lines beside a quotation may be from the same row, and too short to be noticed.
    """
    lines = seen.text.splitlines()
    runs = (list(run) for is_table, run in groupby(lines, lambda line: bool(_TABLE_LINE.search(line))) if is_table)
    table = [line for run in runs if len(run) >= LEAST_TABLE_LINES for line in run if not verdicts.get(line)]
    if len(table) < LEAST_TABLE_LINES:
        return seen
    first = lines[0]
    is_heading = len(first.split()) >= LEAST_HEADING_WORDS and first not in table and not verdicts.get(first)
    return replace(seen, text="\n".join([first, *table] if is_heading else table), rewrote=True)


def _quotations(task: Task, history: History, texts: Collection[str]) -> set[str]:
    """An example may hold an agent's reply to a row, so it counts as a row too."""
    examples = [c.edit.new for c in history.candidates if c.edit and c.edit.kind == "examples"]
    splits, prompts = task.splits, "\n".join(task.pipeline.prompts.values())
    rows = (*splits.train, *splits.validation, *splits.test, *(make_row({"input": text}) for text in examples))
    # A complaint becomes a fault word for word, and is a person's own however many rows have it.
    complaints = {one_line(row.complaint) for row in splits.train if row.complaint}
    found = quotations(texts, rows, prompts) | complaints.intersection(texts)
    used = {trial.rollout.row for trial in history.trials}
    guard = CopyGuard((row for row in rows if row.id in used), splits.train)
    return found | {text for text in texts if text not in found and guard.objection(prompts, text)}


def _case_of(name: str, verdicts: dict[str, bool]) -> str:
    return "" if verdicts.get(name) else name.partition(" -> ")[0]
