"""Label: turn inputs into rows to optimize on, by marking what the pipeline makes of them."""

from typing import Any

import streamlit as st

from mapro_core.runs.labelling.export import Export, every_mark, fill_new_run, for_rubric, with_answers
from mapro_core.runs.labelling.rubric import latest_agreement
from mapro_core.runs.labelling.sets import LabelSet, Tally, label_set_names
from mapro_core.wording import counted
from pages.widgets.form import new_run_form
from pages.widgets.label.marking import marking
from pages.widgets.label.rubric import rubric_panel
from pages.widgets.label.setup import more_outputs, new_label_set
from pages.widgets.pipeline.draft import draft_source
from pages.widgets.session import go, workspace
from pages.widgets.tabs import lazy_tabs
from pages.widgets.text import errors_shown, refusal, show, simulated_badge

NEW = "new"
MOST_LISTED = 8


def current_set() -> LabelSet | None:
    """Draw the title beside the picker. None stands for a set that is yet to be made."""
    names = {key: f"{name} · {key}" for key, name in label_set_names(workspace()).items()} | {NEW: "A new label set"}
    asked = st.query_params.get("set")
    chosen = next(key for key in (asked, st.session_state.get("label-set"), *names) if key in names)
    st.session_state["label-set"] = st.session_state["label-picker"] = chosen
    labels = None if chosen == NEW else LabelSet(workspace(), chosen)
    if labels and asked != chosen:
        st.query_params["set"] = chosen
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Label", width="stretch")
        simulated_badge(bool(labels and labels.subject.simulated))
        if len(names) > 1:
            looks: dict[str, Any] = {"format_func": names.get, "label_visibility": "collapsed", "width": 380}
            st.selectbox("Label set", names, key="label-picker", on_change=_switch, **looks)
        if labels:
            _delete(labels)
    return labels


def _switch() -> None:
    st.query_params["set"] = st.session_state["label-picker"]


def _delete(labels: LabelSet) -> None:
    with st.popover("Delete", icon=":material/delete:", key=f"delete-{labels.id}"), errors_shown():
        show("This set's inputs, outputs and marks are erased for good. Runs keep their own copies.")
        if st.button("Delete for good", type="primary", key=f"confirm-delete-{labels.id}"):
            labels.delete()
            go("label")


def mark(labels: LabelSet, tally: Tally) -> None:
    marking(labels, tally)
    uncorrected = f", {tally.uncorrected:,} of them with no correction" if tally.uncorrected else ""
    counts = f"{tally.right:,} right and {tally.wrong:,} wrong{uncorrected}"
    show(f"{tally.marked:,} of {len(tally.ready):,} outputs marked: {counts}.", "strong")
    show(tally.promise, "muted")
    if spent := st.session_state.get(f"spent-on-{labels.id}"):
        show(spent, "muted")


def use(labels: LabelSet, tally: Tally) -> None:
    first, second, third = st.columns(3, border=True)
    with first, errors_shown():
        st.subheader("With right answers")
        export = with_answers(labels)
        show(f"{counted(len(export.rows), 'row')}, with an approved output or a correction as the right answer.")
        if export.metric == "label":
            answers = (f"{name} ({count})" for name, count in export.answers.most_common(MOST_LISTED))
            show(f"The commonest labels: {', '.join(answers)}.", "muted")
        if tally.uncorrected:
            show(
                f"Left out, as wrong with no correction: {tally.uncorrected:,}. Correct them to learn from them.",
                "warning",
            )
        _hand_over(labels, export, "New run with these answers")
    with second, errors_shown():
        st.subheader("With the rubric")
        show(f"All {len(tally.glances):,} inputs, marked or not, graded by your criteria.")
        if not labels.criteria.strip():
            show("There are no criteria yet. Draft them on the Rubric tab.", "info")
        else:
            if not latest_agreement(labels):
                show("The grader has not been measured against your marks.", "warning")
            _hand_over(labels, for_rubric(labels), "New run with the rubric")
    with third, errors_shown():
        st.subheader("Every mark")
        export = every_mark(labels)
        show(f"{counted(len(export.rows), 'marked row')}, with their outputs, corrections and complaints.")
        if export.rows:
            _downloads(export, "marks")


def _hand_over(labels: LabelSet, export: Export, words: str) -> None:
    show(f"Metric: {export.metric}. {export.promise()}", "muted")
    if st.button(words, type="primary", icon=":material/arrow_forward:", width="stretch"):
        fill_new_run(new_run_form().draft, labels, export, draft_source())
        go("new_run")
    _downloads(export, "inputs" if export.criteria else "answers")


def _downloads(export: Export, name: str) -> None:
    with st.container(horizontal=True):
        st.download_button(
            f"{name}.jsonl", export.json_lines, f"{name}.jsonl", icon=":material/download:", on_click="ignore"
        )
        export.check_workbook()
        st.download_button(
            f"{name}.xlsx", export.workbook, f"{name}.xlsx", icon=":material/download:", on_click="ignore"
        )


def label_set(labels: LabelSet) -> None:
    tally = labels.tally()
    with st.container():
        if notes := st.session_state.get(f"notes-on-{labels.id}"):
            show("\n".join(notes), "warning")
    panels = {"Mark": mark, "Rubric": rubric_panel, "Use": use} if tally.ready else {}
    if tally.waiting:
        panels[f"Not yet run: {len(tally.waiting):,}"] = more_outputs
    key = f"label-tab-{labels.id}-{st.session_state.get('label-visit', 0)}"
    lazy_tabs(key, panels, labels, tally)


shown = current_set()
refusal()
if shown:
    label_set(shown)
else:
    new_label_set()
