"""The Knowledge page's acts: write, edit, merge, split, undo, share and settle."""

import streamlit as st

from mapro_core.knowledge.lessons import Lesson, most_like
from mapro_core.knowledge.records import MOST_CHARACTERS, Entry
from mapro_core.runs.knowledge import Act
from pages.widgets.session import workspace
from pages.widgets.text import errors_shown, show

IMPORTED = "knowledge-imported"
CONFLICTS_SHOWN = 3
MERGE_CHOICES = 500


def open_entry(key: str | None = None) -> None:
    st.query_params.from_dict({"entry": key} if key else {})


def toolbar() -> None:
    act = workspace().knowledge.last_act()
    label, key = (f"Undo {act.label}", f"undo-{act.id}") if act else ("Undo", "undo")
    st.button(label, icon=":material/undo:", key=key, disabled=not act, on_click=_undo, args=(act,))
    if st.button("Write an entry", icon=":material/edit_note:"):
        _write()
    if st.button("Share", icon=":material/share:"):
        _share()


def notices() -> None:
    """What the last import brought, once, and the conflicts that wait."""
    if news := st.session_state.pop("knowledge-news", None):
        show(f"Imported. {news}", "success")
    base = workspace().knowledge
    conflicts = base.conflicts()
    for ours, theirs in conflicts[:CONFLICTS_SHOWN]:
        with st.container(horizontal=True, vertical_alignment="center"):
            show(f"Changed both here and in an import.\nOurs: {ours}\nTheirs: {theirs}", "warning")
            for label, take in (("Keep ours", False), ("Take theirs", True)):
                st.button(
                    label, key=f"{label}-{ours.id}-{theirs.revisions[-1]}", on_click=base.settle, args=(ours.id, take)
                )
    if len(conflicts) > CONFLICTS_SHOWN:
        st.caption(f"{len(conflicts) - CONFLICTS_SHOWN} more conflicts wait behind these.")


@st.dialog("Write an entry")
def _write() -> None:
    if typed := _form(Entry("new", ""), "Save as approved"):
        with errors_shown():
            _close(workspace().knowledge.write(*typed).id)


@st.dialog("Edit")
def edit(entry: Entry) -> None:
    if typed := _form(entry, "Save"):
        text, avoid, tags, roles = typed
        with errors_shown():
            workspace().knowledge.amend([entry], text=text, avoid=avoid, tags=tags, roles=roles)
            _close(entry.id)


@st.dialog("Merge", width="medium")
def merge(lesson: Lesson) -> None:
    base = workspace().knowledge
    show(lesson.entry.headline, "quote")
    others = {other.entry.id: other for other in most_like(lesson, base.lessons().values())[:MERGE_CHOICES]}
    line = st.container(horizontal=True, vertical_alignment="bottom")
    chosen = line.multiselect(
        "Entries to fold into this one, the most alike first",
        others,
        format_func=lambda key: f"{others[key].entry.headline} (seen {len(others[key].seen)})",
        select_all=False,
    )
    if line.button("Merge them", type="primary", disabled=not chosen):
        with errors_shown():
            base.merge([lesson.entry, *(others[key].entry for key in chosen)])
            _close(lesson.entry.id)


@st.dialog("Split", width="medium")
def split(lesson: Lesson) -> None:
    line = st.container(horizontal=True, vertical_alignment="bottom")
    chosen = line.multiselect("Wordings that mean something else", list(lesson.wordings), select_all=False)
    if line.button("Split them off", type="primary", disabled=not chosen):
        with errors_shown():
            workspace().knowledge.split(lesson.entry, chosen)
            _close(lesson.entry.id)


@st.dialog("Share")
def _share() -> None:
    base = workspace().knowledge
    st.caption("The file holds entries, suggestions and evidence. It holds no row, blame or veto reason.")
    with st.container(horizontal=True):
        st.download_button("Knowledge file", base.export, "knowledge.yaml", icon=":material/download:")
        st.download_button("Playbook", base.playbook, "playbook.md", icon=":material/download:")
    if not (uploads := st.file_uploader("Import files", ["yaml", "yml"], accept_multiple_files=True)):
        return
    files = [(upload.name, upload.getvalue()) for upload in uploads]
    with errors_shown():
        preview = st.empty()
        if st.button("Import", type="primary"):
            news = st.session_state["knowledge-news"] = base.import_files(files)
            st.session_state[IMPORTED] = {entry.id for entry in (*news.added, *news.changed, *news.recurring)}
            _close(None)
        with preview:
            show(str(base.import_files(files, dry_run=True)), "info")


def _form(entry: Entry, submit: str) -> tuple[str, bool, tuple[str, ...], tuple[str, ...]] | None:
    with st.form(f"entry-{entry.id}-{entry.fingerprint}", border=False):
        text = st.text_area("The sentence, as it would stand in a prompt", entry.text, max_chars=MOST_CHARACTERS)
        avoid = st.checkbox("Tell the mutator to avoid this sentence", entry.avoid)
        tags = st.text_input("Tags", ", ".join(entry.tags), placeholder="format, maths")
        roles = st.text_input(
            "Only for these roles",
            ", ".join(entry.roles),
            placeholder="Agents' names, or first, middle, last",
            help="Left empty, it goes to agents like those it was seen with.",
        )
        sent = st.form_submit_button(submit, type="primary")
    return (text, avoid, tuple(tags.split(",")), tuple(roles.split(","))) if sent else None


def _undo(act: Act) -> None:
    workspace().knowledge.undo(act)


def _close(entry: str | None) -> None:
    open_entry(entry)
    st.rerun()
