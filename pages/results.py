"""Results: whether the prompts got better, what changed in them, and how to take them away."""

import streamlit as st

from mapro_core.figures.costs import dollars
from mapro_core.figures.graph import agent_graph
from mapro_core.figures.results.details import breakdown_tables, row_change, rows_by_outcome, setback_lines
from mapro_core.figures.results.frontier import frontier_chart, frontier_table
from mapro_core.figures.results.gains import gain_chart
from mapro_core.figures.results.parts import STYLE, fault_table, prompt_changes
from mapro_core.figures.results.trajectory import AXES, SCORES, runs_chart
from mapro_core.runs.results.report import Report, report
from mapro_core.runs.run import Run
from mapro_core.runs.values.rows import row_text
from mapro_core.wording import counted
from pages.widgets.charts import show_charts, switch
from pages.widgets.results import housekeeping
from pages.widgets.results.fresh_rows import fresh_rows, scores
from pages.widgets.session import current_run, link, workspace
from pages.widgets.tabs import lazy_tabs
from pages.widgets.text import refusal, show, simulated_badge


def headline(run: Run, found: Report) -> None:
    if found.test:
        scores(found.test, "Test rows", found.verdict, run.setup.options.margin)
    else:
        show(found.verdict, "warning" if found.outdated else "info")
        if found.status != "finished":
            link("run", "Go on with the run", run)
    if notes := [*found.notes, *setback_lines(found)]:
        show("\n".join(notes), "warning")
    with st.container(horizontal=True, vertical_alignment="center"):
        spent = f"{found.calls:,} calls ({dollars(found.spend)})"
        show(f"Method {run.setup.options.method}, {spent}, {counted(found.rounds, 'round')}; {found.stopped}.", "muted")
        housekeeping.rename(run)
        housekeeping.branch(run)
        housekeeping.delete(run)
    refusal()


def costs(run: Run, found: Report) -> None:
    if not (found.frontier and found.frontier.sets):
        show("No set has been measured on enough rows yet.", "muted")
        return
    show_charts("frontier", [frontier_chart(found.frontier, run.simulated)])
    st.html(frontier_table(found.frontier))


def prompts(run: Run, found: Report) -> None:
    st.html(prompt_changes(found))


def faults(run: Run, found: Report) -> None:
    if not found.faults:
        show("The search has listed no faults. Only the default method groups failures into them.", "muted")
        return
    st.html(fault_table(found))
    with st.container(horizontal=True, vertical_alignment="center"):
        show("Rows are the training rows that showed the fault. The status is that under the champion.", "muted")
        link("review", "See their rollouts", run)


def rows(run: Run, found: Report) -> None:
    changes = [(outcome, change) for outcome, group in rows_by_outcome(found).items() for change in group]
    if not changes:
        show("Every test row passes, before and after." if found.test else untested(run), "muted")
        return
    place = st.selectbox(
        "Row",
        range(len(changes)),
        format_func=lambda i: f"{i + 1}. {changes[i][0]}: {row_text(changes[i][1].row.inputs)[:160]}",
        key=f"row-{run.id}",
        label_visibility="collapsed",
    )
    st.html(row_change(run.history.pipeline, changes[place][1]))


def breakdown(run: Run, found: Report) -> None:
    if details := breakdown_tables(run.setup.pipeline, found):
        st.html(details)
        if found.shares:
            st.graphviz_chart(agent_graph(run.setup.pipeline, shares=found.shares))
    else:
        show("This metric has no fields, labels or checks to tell apart." if found.test else untested(run), "muted")


def untested(run: Run) -> str:
    return "These prompts have no test result." if run.history.finished else "The test rows run once, at the end."


def other_runs(run: Run, found: Report) -> None:
    sound = (summary for summary in workspace().runs() if summary.status != "damaged")
    names = {s.id: f"{s.name} · {s.id}{' (simulated)' if s.simulated else ''}" for s in sound}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.multiselect("Runs", names, [run.id], format_func=names.__getitem__, label_visibility="collapsed")
        score = switch("Score", {name: name for name in SCORES})
        along = switch("Along", AXES, "calls")
    runs = {names[i]: workspace().open(i) for i in chosen}
    histories = {name: other.history for name, other in runs.items()}
    simulated_badge(any(other.simulated for other in runs.values()))
    show_charts("runs-compared", [runs_chart(histories, along, score)])
    if tests := {name: test for name, other in runs.items() if (test := report(other).test)}:
        st.html(gain_chart(tests))


def main() -> None:
    run = current_run("Results")
    found = report(run)
    headline(run, found)
    st.html(STYLE)
    changed_rows = f"Rows: {len(found.fixed)} fixed, {len(found.broken)} broken" if found.test else "Rows"
    fixed_faults = sum(fault.status == "fixed" for fault in found.faults)
    panels = {
        **({"Score against cost": costs} if found.frontier else {}),
        "Prompts": prompts,
        f"Faults: {fixed_faults} of {len(found.faults)} fixed" if found.faults else "Faults": faults,
        changed_rows: rows,
        "Breakdown": breakdown,
        "Export": housekeeping.export,
        "Fresh rows": fresh_rows,
        "Compare runs": other_runs,
    }
    lazy_tabs("results-tab", panels, run, found)


main()
