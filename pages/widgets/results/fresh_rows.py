"""Confirming a run's champion on rows that it has never used."""

import streamlit as st

from mapro_core.figures.costs import dollars
from mapro_core.figures.results.details import breakdown_tables, setback_lines
from mapro_core.figures.results.gains import gain_chart
from mapro_core.runs.comparing.confirm import Confirmation, confirm_on
from mapro_core.runs.results.frontier import is_no_worse
from mapro_core.runs.results.report import Report
from mapro_core.runs.run import Run
from mapro_core.runs.values.models import DEFAULT_CALLS
from mapro_core.runs.values.outcomes import Comparison
from mapro_core.runs.values.pipelines import wanted_columns
from pages.widgets.new_run.rows import upload_rows
from pages.widgets.text import errors_shown, show, verdict_box


def scores(comparison: Comparison, name: str, words: str, margin: float | None = None) -> None:
    if margin is None:
        verdict_box(words, comparison)
    else:
        show(words, "success" if is_no_worse(comparison, margin) else "warning")
    before, after, change = st.columns([1, 1, 4], vertical_alignment="center")
    before.metric("Starting prompts", f"{comparison.before:.0%}", border=True)
    after.metric("Champion", f"{comparison.after:.0%}", border=True)
    change.html(gain_chart({name: comparison}))


def fresh_rows(run: Run, found: Report) -> None:
    """A verdict is shown only beside the rows and the prompts that it is about."""
    if run.setup.recorded:
        show("This run was opened from a file, so it makes no calls.", "muted")
        return
    key, unused_rows = f"fresh-{run.id}", len(run.splits.test) - len(run.spent_test_rows)
    verdicts, upload = st.session_state.setdefault(f"{key}-verdicts", {}), None
    left, right = st.columns([1, 2], gap="medium")
    with left.container(), errors_shown():
        upload = upload_rows("Rows that this run has never used", key, wanted_columns(run.setup.pipeline))
    given = st.session_state.get(f"{key}-file")
    rows = (upload and upload.key) if given else "the unused test rows"
    with left, errors_shown():
        calls = st.number_input("Cap in calls", 1, value=DEFAULT_CALLS, step=500, key=f"{key}-calls")
        cost = None
        if run.caps.cost and not run.simulated:
            cost = st.number_input("Cap in dollars", 0.0, value=float(run.caps.cost), step=1.0, key=f"{key}-cost")
        words = (
            f"Compare on the {unused_rows:,} unused test rows" if unused_rows and not given else "Compare on these rows"
        )
        if st.button(words, type="primary", key=f"{key}-compare", disabled=not (upload if given else unused_rows)):
            with st.spinner("Running the starting prompts and the champion"):
                compared = confirm_on(run, upload.rows if upload else None, calls, cost)
                verdicts.pop(rows, None)
                verdicts[rows] = (given.name if given else rows), compared
    # The uploader is emptied when its tab is left. What was paid for is still shown, under the name of its rows.
    shown = rows if given else next(reversed(verdicts), None)
    name, fresh = verdicts.get(shown, ("", None))
    with right:
        if fresh and (fresh.prompts, fresh.models) == (found.prompts, run.champion.models):
            show(f"On {name}", "strong")
            _show_confirmation(run, fresh)
        else:
            show("New rows confirm a gain, and more of them narrow its interval.", "muted")


def _show_confirmation(run: Run, fresh: Confirmation) -> None:
    scores(fresh.comparison, "Fresh rows", fresh.verdict, run.setup.options.margin)
    if fresh.setbacks:
        show("\n".join(setback_lines(fresh)), "warning")
    show("\n".join((f"{fresh.spend.calls:,} calls ({dollars(fresh.spend)}).", *fresh.notes)), "muted")
    if details := breakdown_tables(run.setup.pipeline, fresh):
        st.html(details)
