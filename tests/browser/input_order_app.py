"""A page with each habit that loses typing or clicks in Streamlit, for test_input_order.py."""

from pathlib import Path

import streamlit as st

from mapro_core.errors import InputError
from pages.widgets import text

script = (Path(text.__file__).parent / "frame" / "input_order.js").read_text(encoding="utf-8")
st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)
acts = st.session_state.setdefault("acts", [])


def check_name():
    if "!" in st.session_state["name"]:
        raise InputError("No shouting.")


text.refusal()
name = st.text_input("Name", key="name", on_change=text.attempt, args=(check_name,))
note = st.text_area("Note", key=f"note-{name}")
st.text_input("Secret", type="password", key="secret")
st.number_input("Cap", min_value=1, value=5, key="cap")
if name:
    st.container(height=80).text("This pushes the buttons down.")
st.button("Save", disabled=not name, on_click=acts.append, args=(f"{name}/{note}",))
st.button("Count", on_click=acts.append, args=("counted",))
st.text(f"Acts: {acts}")
