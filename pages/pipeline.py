"""What are the agents, and who hands off to whom?"""

import streamlit as st

from pages.widgets.pipeline import draft
from pages.widgets.pipeline.agent_form import agent_form
from pages.widgets.pipeline.canvas import canvas
from pages.widgets.pipeline.draft_fields import unsaved_texts
from pages.widgets.pipeline.files import downloads, open_dialog, openers
from pages.widgets.pipeline.try_row import try_dialog
from pages.widgets.session import go
from pages.widgets.text import refusal, show

source, name = draft.draft_source(), draft.selected()
is_unsaved = bool(draft.drafts().unsaved)

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Pipeline", width="content")
    with st.container():
        show(source.pipeline.name[:60] if source else "", "muted")
    if source:
        if st.button("Open", icon=":material/folder_open:"):
            open_dialog()
        with st.popover("Download", icon=":material/download:"):
            downloads(source)
        if st.button("Try one row", icon=":material/play_arrow:", disabled=is_unsaved):
            try_dialog(source)
        if st.button("Optimize", icon=":material/arrow_forward:", type="primary", disabled=is_unsaved):
            go("new_run", origin="Drawn")

picture, form = st.columns([2, 1], gap="medium")

with picture:
    canvas()
    if source and source.notes:
        show("\n".join(f"• {note}" for note in source.notes), "info")

with form:
    refusal()
    unsaved_texts()
    if source and name:
        agent_form(source.pipeline, source.pipeline.agent(name))
    else:
        if damaged := draft.drafts().set_aside:
            show(f"The last draft could not be read. Its file was kept as {damaged}.", "warning")
        show("Draw your agents on the canvas, or open a pipeline.", "info")
        openers("blank")
