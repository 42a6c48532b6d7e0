"""The list of entries, and the tables of one entry's evidence."""

import math
from collections.abc import Callable, Sequence

from mapro_core.figures.blocks import shortened
from mapro_core.figures.table import row_opener, table, text_table
from mapro_core.knowledge.evidence import Evidence, Seen, breakdown
from mapro_core.knowledge.refinements import Refinement

LISTED_CHARACTERS = 120
COLUMNS = {
    "Entry": "The most promising first",
    "Status": "Approved entries go to new runs",
    "Seen": "How often it was proposed",
    "Fixed": "Failing rows that it fixed",
    "Broke": "Passing rows that it broke",
    "Effect": "In points of the score",
}
_SORT_KEYS: dict[str, Callable[[Evidence], float]] = {
    "Seen": lambda evidence: evidence.recurrence,
    "Fixed": lambda evidence: evidence.fixed,
    "Broke": lambda evidence: evidence.broke,
    "Effect": lambda evidence: evidence.effect.mean if evidence.effect else -math.inf,
}


def sorted_by(column: str, refinements: Sequence[Refinement], simulated: bool) -> Sequence[Refinement]:
    """The largest number first. Ties keep their order, and so does the whole column "Entry"."""
    if column == "Status":
        return sorted(refinements, key=lambda refinement: refinement.entry.status)
    if column in _SORT_KEYS:
        return sorted(
            refinements, key=lambda refinement: _SORT_KEYS[column](refinement.evidence(simulated)), reverse=True
        )
    return refinements


def entry_list(refinements: Sequence[Refinement], simulated: bool, chosen: Refinement | None, sort_column: str) -> str:
    """A click on a row opens its entry, and one on a heading sends the column's name with the act "sort"."""
    headings = (
        f'<button data-act="sort" data-text="{name}" title="{about}" class="{"sorted" if name == sort_column else ""}">'
        f"{name}</button>"
        for name, about in COLUMNS.items()
    )
    rows = []
    for refinement in refinements:
        entry, evidence = refinement.entry, refinement.evidence(simulated)
        text = shortened(entry.headline, LISTED_CHARACTERS)
        counts = (f"{count:,}" for count in (evidence.recurrence, evidence.fixed, evidence.broke))
        effect = f"{100 * evidence.effect.mean:+.1f}" if evidence.effect else "<small>unmeasured</small>"
        rows.append((row_opener(text, entry.id, is_open=refinement is chosen), entry.status, *counts, effect))
    return table(headings, rows, "listing numbers")


def wordings_table(refinement: Refinement) -> str:
    rows = ((text, f"{count:,}") for text, count in refinement.wordings.items())
    return text_table(("Wording", "Seen"), rows, "listing numbers")


def where_table(seen: Sequence[Seen]) -> str:
    """The evidence for each role, task and model."""
    rows = (
        (
            f"{aspect} {name}",
            f"{evidence.recurrence:,}",
            str(evidence.effect or "not measured"),
            evidence.effect.verdict if evidence.effect else "",
        )
        for aspect, name, evidence in breakdown(seen)
    )
    return text_table(("With", "Seen", "Effect, 95% interval", "Verdict"), rows, "listing numbers")
