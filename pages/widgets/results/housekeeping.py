"""What can be done with a run as a whole: export, rename, branch and delete."""

from collections.abc import Mapping
from functools import partial
from pathlib import PurePosixPath

import streamlit as st

from mapro_core.figures.results.report import html_report
from mapro_core.runs import archive
from mapro_core.runs.files.pipeline_exports import forms, zipped
from mapro_core.runs.results.exports import exported
from mapro_core.runs.results.report import Report
from mapro_core.runs.run import Run
from pages.widgets.session import go, workspace
from pages.widgets.text import attempt, errors_shown, label, show

DOWNLOAD = ":material/download:"
FORMS = {
    "pipeline": "Pipeline file",
    "inline": "Pipeline in one file",
    "json": "Prompts as JSON",
    "diff": "Unified diff",
    "mermaid": "Mermaid",
    "dot": "DOT",
    "crewai": "CrewAI files",
}


def export(run: Run, found: Report) -> None:
    if notes := [note for note in found.export_notes if note not in found.notes]:
        show("\n".join(notes), "warning")
    left, right = st.columns([2.2, 1], gap="medium")
    with left, errors_shown():
        offered = forms(run.setup.source)
        form = st.segmented_control(
            "Format", offered, default=offered[0], required=True, format_func=FORMS.__getitem__, key=f"form-{run.id}"
        )
        _downloads(run.id, exported(run, form))
    with right:
        st.subheader("Report")
        with_rows = st.checkbox("Include the text of rows and replies")
        page = partial(html_report, run, with_rows)
        st.download_button("Download the report", page, f"{run.id}-report.html", "text/html", on_click="ignore")
        st.caption("One HTML file that opens with no network.")
        if run.history.finished:
            st.subheader("The whole run")
            st.download_button("Save the run", partial(archive.save, run), f"{run.id}.json.gz", on_click="ignore")
            st.caption("With its rows and no key, for a colleague to open in their own workbench.")


def _downloads(run: str, files: Mapping[str, str]) -> None:
    """Several files come as one zip too, which keeps their folders."""
    if len(files) > 1:
        words = f"Download all {len(files)} files as a zip"
        st.download_button(words, zipped(files), f"{run}.zip", type="primary", icon=DOWNLOAD, on_click="ignore")
    for path, text in files.items():
        st.download_button(f"Download {label(path)}", text, PurePosixPath(path).name, icon=DOWNLOAD, on_click="ignore")
        st.code(text, language=None, wrap_lines=True, height=260)


def rename(run: Run) -> None:
    key = f"name-{run.id}"
    with st.popover("Rename", icon=":material/edit:"), st.form(f"rename-{run.id}", border=False):
        st.text_input("Name", run.name, key=key)
        st.form_submit_button("Save the name", on_click=partial(attempt, lambda: run.rename(st.session_state[key])))


def branch(run: Run) -> None:
    last = len(run.history.rounds) - 1
    with st.popover("Branch", icon=":material/call_split:", disabled=last < 0 or run.setup.recorded), errors_shown():
        with st.form(f"branch-{run.id}", border=False):
            number = st.number_input("Go on from the end of round", 0, max(0, last), max(0, last))
            calls = st.number_input("Cap in calls, counting those inherited", 1, value=run.caps.calls, step=500)
            cost = None
            if not run.simulated:
                cost = st.number_input("Cap in dollars", 0.01, value=None, placeholder="The same")
            asked = st.form_submit_button("Make the branch")
        if asked:
            go("run", workspace().branch(run.id, number, calls, cost))


def delete(run: Run) -> None:
    with st.popover("Delete", icon=":material/delete:", key=f"delete-{run.id}"), errors_shown():
        show(f"Delete “{run.name}”?", "strong")
        show("Its rows, and the replies that nothing else uses, are erased for good.")
        show(f"The workspace takes {workspace().size() / 1e6:,.1f} MB.", "muted")
        if st.button("Delete for good", type="primary", key=f"confirm-delete-{run.id}"):
            workspace().delete(run.id)
            go("home")
