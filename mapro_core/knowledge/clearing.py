"""Clear a run's sightings of whatever quotes its rows, before they enter the knowledge base."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from mapro_core.data.rows import make_row
from mapro_core.knowledge.quoting import quotations
from mapro_core.knowledge.records import Sighting, one_line
from mapro_core.search.history import History
from mapro_core.search.mutations.copying import CopyGuard
from mapro_core.search.task import Task

MOST_QUOTING = 0.25  # of a section's lines, for the rest to be worth keeping


def cleared(task: Task, history: History, seen: Collection[Sighting], verdicts: dict[str, bool]) -> list[Sighting]:
    """Without the sightings whose text quotes a row, and without any fault or name that does.

    A long section loses only its few lines that do. What is left was never tried, so the mutator has to fit it anew.
    Every row of the run is read, so `verdicts` keeps for the next call whether each text is a quotation.
    """
    approved = {refinement.text for refinement in task.refinements}

    def judge(texts: Iterable[str]) -> None:
        if new := set(filter(None, texts)) - approved - verdicts.keys():
            quoting = _quotations(task, history, new)
            verdicts.update((text, text in quoting) for text in new)

    judge(text for each in seen for text in (each.text, *each.text.splitlines(), each.when, each.name))
    shortened = [_without_quoting_lines(each, verdicts) if verdicts.get(each.text) else each for each in seen]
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


def _without_quoting_lines(seen: Sighting, verdicts: dict[str, bool]) -> Sighting:
    lines = seen.text.splitlines()
    quoting = [line for line in lines if verdicts.get(line)]
    if not quoting or len(quoting) > MOST_QUOTING * len(lines):
        return seen
    return replace(seen, text="\n".join(line for line in lines if line not in quoting).strip(), rewrote=True)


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
