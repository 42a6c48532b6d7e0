"""The first screen: three ways in, and the runs of this workspace."""

from datetime import datetime
from html import escape

import streamlit as st

from mapro_core.errors import DamagedRunError
from mapro_core.figures.table import row_opener, table
from mapro_core.runs import archive
from mapro_core.runs.samples import recorded
from pages.widgets.board import board
from pages.widgets.session import go, practice_button, workspace
from pages.widgets.text import attempt, errors_shown, refusal, show

LOOP = {
    "Survey": "The pipeline runs on a batch of your rows.",
    "Blame": "Failures are grouped into faults, each traced to the agent that caused it.",
    "Mutate": "Each fault gets a fix, which is tried on that fault's own rows.",
    "Review": "You accept, edit or veto the fixes that worked.",
    "Select": "Max-product finds the prompts that work best together.",
    "Test": "Only rows that the search never saw can claim a gain.",
}


def ways_in() -> None:
    first, second, third = st.columns(3, border=True)
    with first, errors_shown():
        st.subheader("Try it with no key")
        show("A simulated model plays three agents and their advisers. Review its fixes, and watch the faults fall.")
        practice_button()
    with second, errors_shown():
        st.subheader("Look inside a real run")
        show("A finished run: agents on a small local model, advised by a large one. Every step is there to open.")
        if st.button("Open the recorded run", icon=":material/history:", disabled=not recorded()):
            go("run", archive.load(workspace(), recorded()[0].read_bytes()))
    with third:
        st.subheader("Bring your pipeline")
        show("Draw it, or import YAML, Mermaid, DOT or CrewAI files. Then add rows and a model.")
        with st.container(horizontal=True):
            if st.button("Draw it", icon=":material/account_tree:"):
                go("pipeline")
            if st.button("Upload it", icon=":material/upload:"):
                go("new_run", origin="Upload")


def runs() -> None:
    listed = workspace().runs()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Your runs", width="content")
        show(f"The workspace takes {workspace().size() / 1e6:,.1f} MB in {workspace().home}", "muted")
        with st.popover("Open a saved run", icon=":material/folder_open:"), errors_shown():
            if file := st.file_uploader("A file saved from the Results page or by `mapro save`"):
                go("results", archive.load(workspace(), file.getvalue()))
    refusal()
    if not listed:
        show("None yet.", "muted")
        return
    rows = (
        (
            row_opener(summary.name, summary.id),
            summary.status,
            "simulated" if summary.simulated else "real",
            escape(summary.method),
            f"{datetime.fromtimestamp(summary.created):%Y-%m-%d %H:%M}",
            escape(summary.id),
        )
        for summary in listed
    )
    runs_table = table(("Name", "Status", "Model", "Method", "Created", "Run"), rows, "listing")
    board("runs", [("runs", runs_table)], lambda act: st.session_state.update(clicked_run=act.text), height="26rem")
    if clicked := next((summary for summary in listed if summary.id == st.session_state.get("clicked_run")), None):
        open_run(clicked.id, clicked.status)


def open_run(run_id: str, status: str) -> None:
    if status == "damaged":
        show(str(DamagedRunError(run_id)), "error")
        st.button("Delete this run", on_click=attempt, args=(workspace().delete, run_id))
    else:
        del st.session_state["clicked_run"]
        go("results" if status == "finished" else "run", workspace().open(run_id))


st.title("Optimize the prompts of a multi-agent pipeline, and stay in charge")
st.html(f'<ol class="mapro-loop">{"".join(f"<li><b>{step}</b>{about}</li>" for step, about in LOOP.items())}</ol>')
ways_in()
runs()
