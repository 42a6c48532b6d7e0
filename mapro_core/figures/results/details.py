"""What lies behind a score, as HTML for Results and the report: setbacks, the breakdown, and the rows one by one."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from html import escape

from mapro_core.execution.breakdown import Confusion
from mapro_core.execution.setbacks import setbacks
from mapro_core.figures.rollout import rollout_html
from mapro_core.figures.table import table
from mapro_core.pipeline.graph import Pipeline
from mapro_core.runs.results.details import PairedResult, RowChange

MOST_LABELS = 14


def setback_lines(result: PairedResult, with_detail: bool = True) -> list[str]:
    """Each cause with its remedy, and how often it befell the champion on the rows behind the verdict.

    A provider's own message may quote a row, so a report without rows leaves it out.
    """
    champions = {found.cause: found.count for found in setbacks(change.after for change in result.tested)}
    lines = []
    for found in result.setbacks:
        shown = found if with_detail else replace(found, detail="")
        line = f"Over all the prompts tried, {shown.text}"
        if result.tested:
            line += f" With the champion: {champions.get(found.cause, 0)} of {len(result.tested)} held-out rows."
        lines.append(line)
    return lines


def rows_by_outcome(result: PairedResult) -> dict[str, list[RowChange]]:
    """Those that need a look come first. Rows that pass both before and after are left out."""
    unscored = [change for change in result.tested if None in (change.before.score, change.after.score)]
    failing = [c for c in result.tested if c.before.score == c.after.score and c.after.score not in (None, 1)]
    return {"Broken": list(result.broken), "Unscored": unscored, "Fixed": list(result.fixed), "Still fails": failing}


def row_change(pipeline: Pipeline, change: RowChange) -> str:
    both = {"Starting prompts": change.before, "Champion": change.after}
    return f'<div class="part">{rollout_html(pipeline, both, change.row)}</div>'


def breakdown_tables(pipeline: Pipeline, result: PairedResult) -> str:
    """By field or check, by label and by branch. Empty where there is none of these."""
    confusions = {"Starting prompts": result.breakdown_before.confusion, "Champion": result.breakdown.confusion}
    matrices = "".join(_confusion(title, cells) for title, cells in confusions.items() if cells)
    return _parts(result) + (f'<div class="beside">{matrices}</div>' if matrices else "") + _branches(pipeline, result)


def _parts(result: PairedResult) -> str:
    before = {part.name: _bar(part.score) for part in result.breakdown_before.parts}
    after = {part.name: _bar(part.score) for part in result.breakdown.parts}
    rows = {part.name: part.rows for part in (*result.breakdown_before.parts, *result.breakdown.parts)}
    lines = [(escape(name), before.get(name, ""), after.get(name, ""), str(rows[name])) for name in after | before]
    head = ("Field or check", "Starting prompts", "Champion", "Rows")
    return _table("By field or check, the weakest first", head, lines) if lines else ""


def _confusion(title: str, cells: Sequence[Confusion]) -> str:
    """A matrix, or with too many labels for one, a list of the mistakes."""
    expected = list(dict.fromkeys(cell.expected for cell in cells))
    read = list(dict.fromkeys((*expected, *(cell.read for cell in cells))))
    if len(read) > MOST_LABELS:
        mistakes = sorted((cell for cell in cells if cell.read != cell.expected), key=lambda cell: -cell.rows)
        listed = [(escape(cell.expected), escape(cell.read), str(cell.rows)) for cell in mistakes]
        return _table(f"{title}: labels mistaken", ("Right label", "Answered", "Rows"), listed)
    counts, most = {(cell.expected, cell.read): cell.rows for cell in cells}, max(cell.rows for cell in cells)

    def count(right: str, answered: str) -> str:
        rows, tone = counts.get((right, answered), 0), "right" if right == answered else "wrong"
        return f'<span class="count {tone}" style="--weight:{rows / most:.2f}">{rows or "·"}</span>'

    lines = [(escape(right), *(count(right, answered) for answered in read)) for right in expected]
    return _table(f"{title}: rows by label", ("<small>Right ↓ Answered →</small>", *map(escape, read)), lines)


def _branches(pipeline: Pipeline, result: PairedResult) -> str:
    lines = [
        (escape(" → ".join(edge)), escape(", ".join(route.text for route in pipeline.routes_on(edge))), _bar(share))
        for edge, share in result.shares.items()
    ]
    return _table("Branches, under the champion", ("Hand-off", "When", "Share of rows"), lines) if lines else ""


def _bar(share: float) -> str:
    return f'<span class="share" style="--share:{share:.0%}">{share:.0%}</span>'


def _table(title: str, head: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    """The cells are HTML."""
    return f'<div class="part figures"><b>{title}</b>{table(head, lines)}</div>'
