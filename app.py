"""The router. The server's settings and the theme are in .streamlit/config.toml, beside this file."""

import importlib
import sys
import threading
from pathlib import Path

import streamlit as st

FOLDER = Path(__file__).resolve().parent
sys.path.insert(0, str(FOLDER))

from pages.widgets.text import show_fixable  # noqa: E402

FRAME = FOLDER / "pages" / "widgets" / "frame"
INPUT_ORDER = (FRAME / "input_order.js").read_text(encoding="utf-8")
PAGES = {
    "pipeline": ("Pipeline", "account_tree"),
    "label": ("Label", "checklist"),
    "new_run": ("New run", "add_circle"),
    "run": ("Run", "monitoring"),
    "rewards": ("Rewards", "grid_on"),
    "messages": ("Messages", "sync_alt"),
    "review": ("Review", "rate_review"),
    "results": ("Results", "flag"),
    "knowledge": ("Knowledge", "library_books"),
    "learn": ("Learn", "school"),
}

# Every page needs the core, whose import takes a second. This does it while the browser is still loading.
_importing = threading.Thread(target=importlib.import_module, args=("mapro_core.runs.workspace",), daemon=True)
_importing.start()


def main() -> None:
    st.set_page_config(page_icon=FRAME / "icon.svg", layout="wide")
    st.html(FRAME / "app.css")
    with st.container(key="input-order"):
        st.html(f"<script>{INPUT_ORDER}</script>", unsafe_allow_javascript=True)
    pages = [
        st.Page(f"pages/{name}.py", title=title, icon=f":material/{icon}:") for name, (title, icon) in PAGES.items()
    ]
    _importing.join()
    from pages.widgets.frame.trouble import trouble_banner  # It needs the core.

    page = st.navigation([st.Page("pages/home.py", title="MAPRO", default=True), *pages], position="top")
    trouble_banner(with_pauses=page.url_path != "run")
    page.run()


app = st.App(main, on_script_error=show_fixable)

if __name__ == "__main__":
    app.run()
