"""Opening a pipeline from a sample, a file, pasted text or traces, and downloading it."""

import streamlit as st

from mapro_core.errors import InputError
from mapro_core.figures.graph import size_in_words
from mapro_core.runs.files.pipeline_exports import exports_of, zipped
from mapro_core.runs.files.pipelines import MAX_TOTAL_BYTES, parse_pipeline
from mapro_core.runs.samples import samples
from mapro_core.runs.setting_up.pipeline_edits import EMPTY
from mapro_core.runs.values.pipelines import Source
from pages.widgets.pipeline.draft import set_draft
from pages.widgets.pipeline.trace_upload import drafted_from_upload
from pages.widgets.text import errors_shown, label, show

FORMATS = (
    "A pipeline file in YAML or JSON with its prompt files, Mermaid, DOT, GraphML, node-link JSON, or a CrewAI crew. "
    "Give several files together, or as a zip."
)
DOWNLOADS = {
    "pipeline": "Pipeline file",
    "inline": "Pipeline in one file",
    "crewai": "For CrewAI",
    "json": "Prompts alone",
    "mermaid": "Mermaid",
    "dot": "Graphviz DOT",
}


def openers(key: str) -> None:
    from_sample, from_file, from_text, from_traces = st.tabs(["Sample", "Upload", "Paste", "Traces"])
    with from_sample, errors_shown():
        by_name = {sample.name: sample for sample in samples()}
        name = st.selectbox("Sample", by_name, format_func=lambda name: by_name[name].title, key=f"{key}-sample")
        show(by_name[name].about, "muted")
        if st.button("Open the sample", type="primary", key=f"{key}-open-sample"):
            _open(by_name[name].source, name)
    with from_file, errors_shown():
        show(FORMATS, "muted")
        if source := _uploaded(f"{key}-files"):
            show(f"{source.pipeline.name}: {size_in_words(source.pipeline)}.", "success")
            if st.button("Open the file", type="primary", key=f"{key}-open-file"):
                _open(source)
    with from_text, st.form(f"{key}-paste", border=False), errors_shown():
        text = st.text_area("Text in any of the formats", height=220, placeholder="flowchart LR\n    reader --> critic")
        if st.form_submit_button("Open the text", type="primary"):
            _open(parse_pipeline({"pasted": text}))
    with from_traces, errors_shown():
        drafted = drafted_from_upload(key)
        if drafted and st.button("Open the draft", type="primary", key=f"{key}-open-draft"):
            _open(drafted)


@st.dialog("Open a pipeline")
def open_dialog() -> None:
    openers("dialog")
    if st.button("Start from nothing", type="tertiary", icon=":material/draft:"):
        _open(Source(EMPTY))
    st.caption("This replaces the drawing. Undo brings it back.")


def _uploaded(key: str) -> Source | None:
    files = st.file_uploader(
        "Pipeline file", accept_multiple_files=True, max_upload_size=MAX_TOTAL_BYTES >> 20, help=FORMATS, key=key
    )
    encoding = ""
    if files:
        about = "Needed only if the files are not UTF-8 and have no byte-order mark."
        encoding = st.text_input("Encoding", placeholder="UTF-8", help=about, key=f"{key}-encoding").strip()
    contents = {file.name: file.getvalue() for file in files}
    if len(contents) < len(files):
        raise InputError("Two of the files have the same name. Remove one, or upload the folder as a zip.")
    return parse_pipeline(contents, encoding or None) if files else None


def downloads(source: Source) -> None:
    menu = st.container(gap=None)
    for form, files in exports_of(source, DOWNLOADS):
        if form == "crewai" and not any("/" in name for name in files):
            offered = [(f"{DOWNLOADS[form]}: {label(name)}", name, text.encode()) for name, text in files.items()]
        elif len(files) > 1:
            offered = [(f"{DOWNLOADS[form]}, as a zip", f"{form}.zip", zipped(files))]
        else:
            offered = [(DOWNLOADS[form], name, text.encode()) for name, text in files.items()]
        for title, name, content in offered:
            menu.download_button(title, content, name, on_click="ignore", type="tertiary")


def _open(source: Source, sample: str | None = None) -> None:
    set_draft(source, sample)
    st.rerun()
