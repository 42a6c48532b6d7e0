"""Opening a pipeline from a sample, a file or pasted text, and downloading it."""

import streamlit as st

from mapro_core.pipeline.edits import EMPTY
from mapro_core.pipeline.formats.folder import MAX_TOTAL_BYTES
from mapro_core.pipeline.formats.read import parse_pipeline
from mapro_core.pipeline.formats.source import Source
from mapro_core.pipeline.formats.write import export, forms
from mapro_core.runs.samples import samples
from pages.widgets.draft import set_draft
from pages.widgets.text import errors_shown, label, show

FORMATS = "A pipeline file in YAML or JSON, Mermaid, DOT, GraphML, node-link JSON, or CrewAI's two files."
DOWNLOADS = {
    "pipeline": "Pipeline file",
    "crewai": "For CrewAI",
    "json": "Prompts alone",
    "mermaid": "Mermaid",
    "dot": "Graphviz DOT",
}


def openers(key: str) -> None:
    from_sample, from_file, from_text = st.tabs(["Sample", "Upload", "Paste"])
    with from_sample, errors_shown():
        by_name = {sample.name: sample for sample in samples()}
        name = st.selectbox("Sample", by_name, format_func=lambda name: by_name[name].title, key=f"{key}-sample")
        show(by_name[name].about, "muted")
        if st.button("Open the sample", type="primary", key=f"{key}-open-sample"):
            _open(by_name[name].source, name)
    with from_file, errors_shown():
        show(FORMATS, "muted")
        if source := uploaded_pipeline(f"{key}-files"):
            pipeline = source.pipeline
            show(f"{pipeline.name}: {len(pipeline.agents)} agents, {len(pipeline.edges)} hand-offs.", "success")
            if st.button("Open the file", type="primary", key=f"{key}-open-file"):
                _open(source)
    with from_text, st.form(f"{key}-paste", border=False), errors_shown():
        text = st.text_area("Text in any of the formats", height=220, placeholder="flowchart LR\n    reader --> critic")
        if st.form_submit_button("Open the text", type="primary"):
            _open(parse_pipeline({"pasted": text}))


@st.dialog("Open a pipeline")
def open_dialog() -> None:
    openers("dialog")
    if st.button("Start from nothing", type="tertiary", icon=":material/draft:"):
        _open(Source(EMPTY))
    st.caption("This replaces the drawing. Undo brings it back.")


def uploaded_pipeline(key: str) -> Source | None:
    files = st.file_uploader(
        "Pipeline file", accept_multiple_files=True, max_upload_size=MAX_TOTAL_BYTES >> 20, help=FORMATS, key=key
    )
    return parse_pipeline({file.name: file.getvalue() for file in files}) if files else None


def downloads(source: Source) -> None:
    menu = st.container(gap=None)
    for form, title in DOWNLOADS.items():
        for name, text in export(source, {}, form).items() if form in forms(source) else ():
            shown = f"{title}: {label(name)}" if form == "crewai" else title
            menu.download_button(shown, text, name, "text/plain", on_click="ignore", type="tertiary")


def _open(source: Source, sample: str | None = None) -> None:
    set_draft(source, sample)
    st.rerun()
