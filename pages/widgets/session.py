"""What a visitor has open: the workspace, a run and a round. The choice lives in the URL, and follows them about."""

import streamlit as st

from mapro_core.runs.run import Run
from mapro_core.runs.samples import samples
from mapro_core.runs.setup import Model, Models, Setup
from mapro_core.runs.values.history import Round
from mapro_core.runs.values.rows import split
from mapro_core.runs.values.steering import Options
from mapro_core.runs.workspace import Workspace
from pages.widgets.text import show, simulated_badge


@st.cache_resource(show_spinner=False)
def workspace() -> Workspace:
    return Workspace()


def current_run(title: str = "") -> Run:
    """Draw the title beside the run picker. With no run to show, say how to start one and end the page."""
    names = {summary.id: summary.name for summary in workspace().runs() if summary.status != "damaged"}
    bar = st.container(horizontal=True, vertical_alignment="center")
    if title:
        bar.title(title, width="stretch")
    if not names:
        show("There are no runs yet. A practice run needs no key and takes seconds.", "info")
        with st.container(horizontal=True, vertical_alignment="center"):
            practice_button()
            link("new_run", "Set up a run of your own")
        st.stop()
    asked = st.query_params.get("run")
    if asked and asked not in names:
        show(f"This workspace has no run {asked}. It may have been deleted, so another one is shown.", "warning")
    chosen = next(i for i in (asked, st.session_state.get("run"), *names) if i in names)
    run = workspace().open(chosen)
    st.session_state["run"] = st.session_state["run-picker"] = chosen
    if asked != chosen:
        st.query_params["run"] = chosen
    with bar:
        simulated_badge(run.simulated)
        st.selectbox(
            "Run",
            names,
            format_func=lambda i: f"{names[i]} · {i}",
            key="run-picker",
            on_change=_switch_run,
            label_visibility="collapsed",
            width=380,
        )
    return run


def current_round(run: Run) -> Round:
    """Draw a slider over the rounds that have a selection. It follows the newest until the visitor moves it."""
    rounds = {str(each.number): each for each in run.history.rounds if each.selection}
    if not rounds:
        if run.history.finished:
            show("This run ended before it had candidates to choose from, so it has no rewards.", "info")
            link("results", "See the results", run)
        else:
            show("No round of this run has chosen a prompt set yet.", "info")
            link("run", "Go on with the run", run)
        st.stop()
    newest, remembered = next(reversed(rounds)), f"round-of-{run.id}"
    chosen = next(n for n in (st.query_params.get("round"), st.session_state.get(remembered), newest) if n in rounds)
    st.session_state[remembered] = None if chosen == newest else chosen
    if chosen != newest and st.query_params.get("round") != chosen:
        st.query_params["round"] = chosen
    if len(rounds) == 1:
        st.caption(f"Round {chosen}")
    else:
        st.session_state["round-picker"] = chosen
        st.select_slider("Round", list(rounds), key="round-picker", on_change=_switch_round)
    return rounds[chosen]


def practice_button() -> None:
    if st.button("Start a practice run", type="primary", icon=":material/play_arrow:"):
        sample = samples()[0]
        setup = Setup(sample.source, sample.metric, Models(Model("practice")), Options(always_judge=True))
        run = workspace().create(setup, split(sample.rows), review="adopted")
        run.start("review")
        go("run", run)


def link(page: str, label: str, run: Run | None = None, **query: object) -> None:
    """A link to a page, such as "review". The label is Markdown, so it must be the app's own words."""
    st.page_link(f"pages/{page}.py", label=label, icon=":material/arrow_forward:", query_params=_query(run, query))


def go(page: str, run: Run | None = None, **query: object) -> None:
    st.switch_page(f"pages/{page}.py", query_params=_query(run, query))


def go_after_callback(page: str, run: Run | None = None, **query: object) -> None:
    """A callback cannot switch pages. The page that it belongs to does, in `leave_if_asked`."""
    st.session_state["leaving-for"] = page, _query(run, query)


def leave_if_asked() -> None:
    if asked := st.session_state.pop("leaving-for", None):
        page, query = asked
        st.switch_page(f"pages/{page}.py", query_params=query)


def _query(run: Run | None, query: dict[str, object]) -> dict[str, str]:
    texts = {name: str(value) for name, value in query.items()}
    return {"run": run.id, **texts} if run else texts


def _switch_run() -> None:
    st.query_params.from_dict({"run": st.session_state["run-picker"]})


def _switch_round() -> None:
    st.query_params["round"] = st.session_state["round-picker"]
