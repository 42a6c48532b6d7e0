"""What lies behind a score, as HTML for Results and the report: setbacks, branches, and the test rows one by one."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from html import escape

from mapro_core.execution.setbacks import Setback
from mapro_core.figures.rollout import rollout_html
from mapro_core.pipeline.graph import Pipeline
from mapro_core.runs.details import PairedResult, RowChange


def setback_lines(found: Iterable[Setback], with_detail: bool = True) -> list[str]:
    """A provider's own message may quote a row, so a report without rows leaves it out."""
    return [(setback if with_detail else replace(setback, detail="")).text for setback in found]


def rows_by_outcome(result: PairedResult) -> dict[str, list[RowChange]]:
    """Those that need a look come first. Rows that pass both before and after are left out."""
    unscored = [change for change in result.tested if None in (change.before.score, change.after.score)]
    failing = [c for c in result.tested if c.before.score == c.after.score and c.after.score not in (None, 1)]
    return {"Broken": list(result.broken), "Unscored": unscored, "Fixed": list(result.fixed), "Still fails": failing}


def row_change(pipeline: Pipeline, change: RowChange) -> str:
    both = {"Starting prompts": change.before, "Champion": change.after}
    return f'<div class="part">{rollout_html(pipeline, both, change.row)}</div>'


def branch_table(pipeline: Pipeline, result: PairedResult) -> str:
    """Empty for a pipeline with no conditions."""
    lines = [
        (escape(" → ".join(edge)), escape(", ".join(route.text for route in pipeline.routes_on(edge))), _bar(share))
        for edge, share in result.shares.items()
    ]
    return _table("Branches, under the champion", ("Hand-off", "When", "Share of rows"), lines) if lines else ""


def _bar(share: float) -> str:
    return f'<span class="share" style="--share:{share:.0%}">{share:.0%}</span>'


def _table(title: str, head: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    """The cells are HTML."""
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in line)}</tr>" for line in lines)
    heading = "".join(f"<th>{cell}</th>" for cell in head)
    return f'<div class="part figures"><b>{title}</b><table><tr>{heading}</tr>{body}</table></div>'
