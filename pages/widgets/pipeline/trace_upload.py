"""A draft pipeline from an uploaded file of traces."""

from collections.abc import Callable

import streamlit as st

from mapro_core.figures.graph import size_in_words
from mapro_core.runs.setting_up.traces import draft_from
from mapro_core.runs.values.pipelines import Source
from pages.widgets.form import temporary_form
from pages.widgets.new_run.rows import decoded
from pages.widgets.text import show

FORMATS = (
    "OpenTelemetry spans as OTLP JSON, or an export of LangSmith or Langfuse. The agents and their prompts are drafted "
    "from its model calls. The same file gives the rows on New run."
)


def drafted_from_upload(key: str) -> Source | None:
    show(FORMATS, "muted")
    file = st.file_uploader("File of traces", key=f"{key}-traces")
    if not file:
        return None
    form = temporary_form(f"{key}-traces")
    source = decoded(form, file.file_id, lambda encoding: _drafted(file.file_id, file.name, encoding, file.getvalue))
    show(f"{source.pipeline.name}: {size_in_words(source.pipeline)}.", "success")
    return source


@st.cache_resource(max_entries=1, scope="session", show_spinner="Reading the traces")
def _drafted(identity: str, name: str, encoding: str | None, _content: Callable[[], bytes]) -> Source:
    return draft_from(name, _content(), encoding).source
