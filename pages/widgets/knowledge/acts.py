"""The Knowledge page's acts: write, edit, merge, split, undo, share and settle.

Each dialog is given the moment at which it was `opened`, for its keys, so that nothing abandoned in it comes back.
"""

import time

import streamlit as st

from mapro_core.runs.knowledge import Act, Amendments, Entry, Plan, Refinement, most_like
from pages.widgets.session import workspace
from pages.widgets.text import attempt, errors_shown, show

IMPORTED = "knowledge-imported"
ASKED = "knowledge-asked"
CONFLICTS_SHOWN = 3
MERGE_CHOICES = 500
CHANGES_ON_A_SCREEN = 3


def open_entry(key: str | None = None) -> None:
    st.query_params.from_dict({"entry": key} if key else {})


def toolbar() -> None:
    act = workspace().knowledge.last_act()
    label, key = (f"Undo {act.label}", f"undo-{act.id}") if act else ("Undo", "undo")
    st.button(label, icon=":material/undo:", key=key, disabled=not act, on_click=attempt, args=(_undo, act))
    if st.button("Write an entry", icon=":material/edit_note:"):
        _write(time.monotonic_ns())
    if st.button("Share", icon=":material/share:"):
        _share(time.monotonic_ns())


def notices() -> None:
    """What the last import brought, once, the conflicts that wait, and an act that waits to be confirmed."""
    if news := st.session_state.pop("knowledge-news", None):
        show(f"Imported. {news}", "success")
    conflicts = workspace().knowledge.conflicts()
    for ours, theirs in conflicts[:CONFLICTS_SHOWN]:
        cause = "Changed both here and in an import" if ours.id == theirs.id else "An import has one of our wordings"
        with st.container(horizontal=True, vertical_alignment="center"):
            show(f"{cause}.\nOurs: {ours}\nTheirs: {theirs}", "quote")
            for label, take in (("Keep ours", False), ("Take theirs", True)):
                key = f"{label}-{theirs.id}-{theirs.revisions[-1]}"
                st.button(label, key=key, on_click=attempt, args=(_settle, theirs, take))
    if len(conflicts) > CONFLICTS_SHOWN:
        st.caption(f"{len(conflicts) - CONFLICTS_SHOWN} more conflicts wait behind these.")
    if plan := st.session_state.pop(ASKED, None):
        _confirm(plan)


@st.dialog("Write an entry", width="medium")
def _write(opened: int) -> None:
    if typed := _form(Entry("new", ""), "Save as approved", opened):
        with errors_shown():
            _close(workspace().knowledge.write(**typed).id)


@st.dialog("Edit", width="medium")
def edit(entry: Entry, opened: int) -> None:
    if typed := _form(entry, "Save", opened):
        with errors_shown():
            workspace().knowledge.amend([entry], **typed)
            _close(entry.id)


@st.dialog("Merge", width="medium")
def merge(refinement: Refinement, opened: int) -> None:
    base = workspace().knowledge
    show(refinement.entry.headline, "quote")
    others = {other.entry.id: other for other in most_like(refinement, base.refinements().values())[:MERGE_CHOICES]}
    chosen = st.multiselect(
        "Entries that teach the same, the most alike first",
        others,
        format_func=lambda key: f"{others[key].entry.headline} ({others[key].entry.status})",
        select_all=False,
        key=f"merge-{opened}",
    )
    if not chosen:
        st.button("Merge them", type="primary", disabled=True)
        return
    entries = [refinement.entry, *(others[key].entry for key in chosen)]
    kept = next((entry for entry in entries if entry.status == "approved"), refinement.entry)
    with errors_shown():
        plan = base.plan_merge(entries)
        show(f"The merged entry is {kept.status}, and reads: {kept.headline}")
        if _carried_out(plan, "Merge them"):
            _close(kept.id)


@st.dialog("Split", width="medium")
def split(refinement: Refinement, opened: int) -> None:
    show(f"The entry keeps its own text: {refinement.entry.headline}")
    label = "Wordings that mean something else"
    chosen = st.multiselect(label, refinement.other_wordings, select_all=False, key=f"split-{opened}")
    if not chosen:
        st.button("Split them off", type="primary", disabled=True)
        return
    with errors_shown():
        if _carried_out(workspace().knowledge.plan_split(refinement.entry, chosen), "Split them off"):
            _close(refinement.entry.id)


@st.dialog("Share", width="medium")
def _share(opened: int) -> None:
    base = workspace().knowledge
    st.caption("The file holds entries, suggestions, their faults and their evidence. It holds no row or veto reason.")
    with st.container(horizontal=True):
        st.download_button("Knowledge file", base.export, "knowledge.yaml", icon=":material/download:")
        st.download_button("Playbook", base.playbook, "playbook.md", icon=":material/download:")
    uploads = st.file_uploader("Import files", ["yaml", "yml"], accept_multiple_files=True, key=f"files-{opened}")
    if not uploads:
        return
    encoding = st.text_input("Encoding", placeholder="UTF-8", width=200, key=f"encoding-{opened}")
    with errors_shown():
        plan, news = base.plan_import([(upload.name, upload.getvalue()) for upload in uploads], encoding or None)
        show(str(news), "info")
        if _carried_out(plan, "Import"):
            st.session_state["knowledge-news"] = news
            st.session_state[IMPORTED] = {entry.id for entry in (*news.added, *news.changed, *news.recurring)}
            _close(None)


@st.dialog("Before you go on", width="medium")
def _confirm(plan: Plan) -> None:
    with errors_shown():
        if _carried_out(plan, f"Yes, {plan.label}"):
            _leave_a_lost_entry()
            st.rerun()


def _carried_out(plan: Plan, label: str) -> bool:
    """Show what the plan changes, above the button that does it. A click counts only for the changes then on show."""
    if not plan.changes:
        show("New runs will get the same texts, on the same agents.", "muted")
    else:
        show(f"This changes what new runs get, for {len(plan.changes):,} of the texts:")
        with st.container(height=220 if len(plan.changes) > CHANGES_ON_A_SCREEN else "content", border=False):
            show("\n".join(map(str, plan.changes)), "quote")
    if clicked := st.button(label, type="primary", key=f"{label}-{hash(plan.changes)}"):
        workspace().knowledge.carry_out(plan)
    return clicked


def _form(entry: Entry, submit: str, opened: int) -> Amendments | None:
    with st.form(f"entry-{opened}", border=False):
        text = st.text_area(
            "The text, as it would stand in a prompt", entry.text, height=240 if "\n" in entry.text else None
        )
        when = st.text_input(
            "When it applies",
            entry.when,
            placeholder="The reply explains itself when only a label is wanted",
            help="A run tries the entry when it finds this fault. Left empty, runs try it as it stands.",
        )
        pipelines = st.multiselect(
            "Only in these pipelines",
            sorted({*entry.pipelines, *workspace().knowledge.known_pipelines()}),
            entry.pipelines,
            placeholder="Any: it is a general habit",
            accept_new_options=True,
            select_all=False,
        )
        left, right = st.columns(2)
        roles = left.text_input(
            "Only for these roles",
            ", ".join(entry.roles),
            placeholder="Agents' names, or first, middle, last",
            help="Left empty, it goes to agents like those it was written for.",
        )
        tags = right.text_input("Tags", ", ".join(entry.tags), placeholder="format, maths")
        avoid = st.checkbox("Tell the mutator to avoid this text", entry.avoid)
        if not st.form_submit_button(submit, type="primary"):
            return None
    tagged, named = tuple(tags.split(",")), tuple(roles.split(","))
    return Amendments(text=text, when=when, avoid=avoid, pipelines=tuple(pipelines), tags=tagged, roles=named)


def _undo(act: Act) -> None:
    _do_or_ask(workspace().knowledge.plan_undo(act))


def _settle(theirs: Entry, take_theirs: bool) -> None:
    _do_or_ask(workspace().knowledge.plan_settle(theirs.id, take_theirs, seen=theirs))


def _do_or_ask(plan: Plan) -> None:
    if plan.changes:
        st.session_state[ASKED] = plan
    else:
        workspace().knowledge.carry_out(plan)
        _leave_a_lost_entry()


def _leave_a_lost_entry() -> None:
    """An undo may have taken away the entry on show."""
    if (key := st.query_params.get("entry")) and not workspace().knowledge.find(key):
        open_entry()


def _close(entry: str | None) -> None:
    open_entry(entry)
    st.rerun()
