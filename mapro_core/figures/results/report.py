"""A run's report, or a chart of several runs, as one HTML file that needs no network and runs no script."""

from collections.abc import Mapping
from html import escape

from mapro_core.figures.costs import dollars
from mapro_core.figures.results.details import breakdown_tables, row_change, rows_by_outcome, setback_lines
from mapro_core.figures.results.frontier import frontier_chart, frontier_table
from mapro_core.figures.results.gains import gain_chart
from mapro_core.figures.results.parts import STYLE, fault_table, prompt_changes
from mapro_core.figures.results.trajectory import runs_chart, trajectory
from mapro_core.figures.styles import style_sheets
from mapro_core.runs.results.report import Report, report
from mapro_core.runs.run import Run
from mapro_core.search.history import History

_HEAD = """<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #1b2130; background: white; max-width: 60rem; margin: 2rem auto;
  padding: 0 1rem; overflow-wrap: anywhere; }
h2 { margin-top: 2rem; }
.verdict { font-size: 1.2rem; font-weight: 600; }
.note { padding: 8px 12px; border-radius: 8px; background: #e69f0022; }
dl { display: grid; grid-template-columns: 10rem 1fr; gap: 4px; }
dt { font-weight: 600; }
.chart button { cursor: default; }
dd { margin: 0; white-space: pre-wrap; }
</style>"""


def html_report(run: Run, with_rows: bool = False) -> str:
    """Rows, replies, and faults, which may quote a row, are left out unless `with_rows` asks for them."""
    found = report(run)
    title = f"{found.name} (simulated)" if found.simulated else found.name
    charts = trajectory(run.history, simulated=found.simulated, quote_faults=with_rows)
    on_export = (note for note in found.export_notes if note not in found.left_out)  # Those stand by the prompts.
    notes = dict.fromkeys((*found.notes, *on_export, *setback_lines(found, with_rows)))
    details = breakdown_tables(run.setup.pipeline, found)
    body = [
        f'<h1>{escape(title)}</h1><p class="verdict">{escape(found.verdict)}</p>',
        *(f'<p class="note">{escape(note)}</p>' for note in notes),
        gain_chart({"Test rows": found.test}) if found.test else "",
        *(chart.html for chart in charts),
        _costs(found),
        f"<h2>Faults</h2>{fault_table(found)}" if found.faults and with_rows else "",
        f"<h2>Prompts</h2>{prompt_changes(found)}",
        f"<h2>Breakdown</h2>{details}" if details else "",
        f"<h2>Rows</h2>{_rows(run, found, with_rows)}" if found.test else "",
        f"<h2>The run</h2><dl>{_facts(run, found)}</dl>",
    ]
    return _document(title, "".join(body))


def runs_page(histories: Mapping[str, History]) -> str:
    """The validation scores of several runs, by the name to show for each, against their calls."""
    return _document("Runs compared", runs_chart(histories, height=600).html)


def _document(title: str, body: str) -> str:
    styles = f"{STYLE}<style>{style_sheets('chart.css')}</style>"
    return f'<!doctype html><html lang="en">{_HEAD}<title>{escape(title)}</title>{styles}<body>{body}</body></html>'


def _costs(found: Report) -> str:
    if not (found.frontier and found.frontier.sets):
        return ""
    chart = frontier_chart(found.frontier, found.simulated)
    return f"<h2>Score against cost</h2>{chart.html}{frontier_table(found.frontier)}"


def _rows(run: Run, found: Report, with_rows: bool) -> str:
    counts = f"<p>Test rows fixed: {len(found.fixed)}. Broken: {len(found.broken)}.</p>"
    if not with_rows:
        return counts + "<p>The rows' text is left out of this report.</p>"
    pipeline = run.history.pipeline
    return counts + "".join(
        f"<h3>{outcome}</h3>{''.join(row_change(pipeline, change) for change in changes)}"
        for outcome, changes in rows_by_outcome(found).items()
        if changes
    )


def _facts(run: Run, found: Report) -> str:
    setup, spend = run.setup, found.spend
    facts = {
        "Run": found.run,
        "Method": f"{setup.options.method}, seed {setup.options.seed}",
        "Models": ", ".join(dict.fromkeys(model.spec for model in setup.models.distinct)),
        "Metric": setup.metric,
        "Rounds": f"{found.rounds} ({found.stopped})",
        "Spend": f"{spend.calls:,} calls, {spend.input_tokens + spend.output_tokens:,} tokens, {dollars(spend)}",
    }
    return "".join(f"<dt>{name}</dt><dd>{escape(value)}</dd>" for name, value in facts.items())
