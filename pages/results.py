"""Results: whether the prompts got better, what changed in them, and how to take them away."""

import streamlit as st

from mapro_core.figures.blocks import counted
from mapro_core.figures.gauges import gain_chart
from mapro_core.figures.report import dollars
from mapro_core.figures.report_parts import STYLE, fault_table, prompt_changes, traces
from mapro_core.figures.trajectory import AXES, SCORES, runs_chart
from mapro_core.models.budget import DEFAULT_CALLS
from mapro_core.pipeline.checks import wanted_columns
from mapro_core.pipeline.requests import row_text
from mapro_core.runs.fresh import compare_on
from mapro_core.runs.report import Report, report
from mapro_core.runs.run import Run
from mapro_core.search.records import Comparison
from pages.widgets import housekeeping
from pages.widgets.charts import BARE, switch
from pages.widgets.choose_data import upload_rows
from pages.widgets.session import current_run, link, workspace
from pages.widgets.text import errors_shown, refusal, show, simulated_badge, verdict_box


def scores(comparison: Comparison, name: str, words: str) -> None:
    verdict_box(words, comparison)
    before, after, change = st.columns([1, 1, 4], vertical_alignment="center")
    before.metric("Starting prompts", f"{comparison.before:.0%}", border=True)
    after.metric("Champion", f"{comparison.after:.0%}", border=True)
    change.html(gain_chart({name: comparison}))


def headline(run: Run, found: Report) -> None:
    if found.test:
        scores(found.test, "Test rows", found.verdict)
    else:
        show(found.verdict, "info")
        if found.status != "finished":
            link("run", "Go on with the run", run)
    if found.notes:
        show("\n".join(found.notes), "warning")
    with st.container(horizontal=True, vertical_alignment="center"):
        spent = f"{found.calls:,} calls ({dollars(found.spend)})"
        show(f"Method {run.setup.options.method}, {spent}, {counted(found.rounds, 'round')}; {found.stopped}.", "muted")
        housekeeping.rename(run)
        housekeeping.branch(run)
        housekeeping.delete(run)
    refusal()


def faults(run: Run, found: Report) -> None:
    if not found.faults:
        show("The search has listed no faults. Only the default method groups failures into them.", "muted")
        return
    st.html(fault_table(found))
    with st.container(horizontal=True, vertical_alignment="center"):
        show("Rows are the training rows that showed the fault. The status is that under the champion.", "muted")
        link("review", "See their rollouts", run)


def rows(run: Run, found: Report) -> None:
    changes = [*(("Broken", c) for c in found.broken), *(("Fixed", c) for c in found.fixed)]
    if not changes:
        untested = "This run has no test result." if run.history.finished else "The test rows run once, at the end."
        show("No test row scores differently." if found.test else untested, "muted")
        return
    place = st.selectbox(
        "Row",
        range(len(changes)),
        format_func=lambda i: f"{i + 1}. {changes[i][0]}: {row_text(changes[i][1].row.inputs)[:160]}",
        key=f"row-{run.id}",
        label_visibility="collapsed",
    )
    st.html(traces(changes[place][1]))


def fresh_rows(run: Run, found: Report) -> None:
    if run.setup.recorded:
        show("This run was opened from a file, so it makes no calls.", "muted")
        return
    spare, key = (
        len(run.splits.test) - len(run.spent_test_rows),
        f"fresh-{run.id}-{hash(tuple(found.prompts.values()))}",
    )
    left, right = st.columns([1, 2], gap="medium")
    with left, errors_shown():
        upload = upload_rows("Rows that this run has never used", f"fresh-{run.id}", wanted_columns(run.pipeline))
        calls = st.number_input("Cap in calls", 1, value=DEFAULT_CALLS, step=500)
        given = st.session_state.get(f"fresh-{run.id}-file")
        words = f"Compare on the {spare:,} unused test rows" if spare and not given else "Compare on these rows"
        if st.button(words, type="primary", disabled=not (upload if given else spare)):
            with st.spinner("Running the starting prompts and the champion"):
                st.session_state[key] = compare_on(run, upload.rows if upload else None, calls)
    with right:
        if fresh := st.session_state.get(key):
            scores(fresh.comparison, "Fresh rows", fresh.verdict)
            show("\n".join((f"{fresh.spend.calls:,} calls ({dollars(fresh.spend)}).", *fresh.notes)), "muted")
        else:
            show("New rows confirm a gain, and more of them narrow its interval.", "muted")


def other_runs(run: Run, found: Report) -> None:
    names = {s.id: f"{s.name} · {s.id}" + " (simulated)" * s.simulated for s in workspace().runs()}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.multiselect("Runs", names, [run.id], format_func=names.__getitem__, label_visibility="collapsed")
        score = switch("Score", {name: name for name in SCORES})
        axis = switch("Along", AXES, "calls")
    runs = {names[i]: workspace().open(i) for i in chosen}
    histories = {name: other.history for name, other in runs.items()}
    simulated_badge(any(other.simulated for other in runs.values()))
    st.plotly_chart(runs_chart(histories, axis, score), config=BARE)
    if tests := {name: history.test for name, history in histories.items() if history.test}:
        st.html(gain_chart(tests))


shown = current_run("Results")
result = report(shown)
headline(shown, result)
st.html(STYLE)
changed_rows = f"Rows: {len(result.fixed)} fixed, {len(result.broken)} broken" if result.test else "Rows"
fixed_faults = sum(fault.status == "fixed" for fault in result.faults)
panels = {
    "Prompts": lambda _, found: st.html(prompt_changes(found)),
    f"Faults: {fixed_faults} of {len(result.faults)} fixed" if result.faults else "Faults": faults,
    changed_rows: rows,
    "Export": lambda run, _: housekeeping.export(run),
    "Fresh rows": fresh_rows,
    "Compare runs": other_runs,
}
for tab, panel in zip(st.tabs(list(panels), key="results-tab", on_change="rerun"), panels.values(), strict=True):
    if tab.open:
        with tab:
            panel(shown, result)
