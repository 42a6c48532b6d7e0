"""Learn: how does belief propagation find the best prompt set? Lessons that need no model and no data."""

import streamlit as st

from mapro_core.figures.lessons.catalog import Lesson, lessons, lettered, random_network
from mapro_core.figures.lessons.export import exercises_zip, fits_on_paper, lesson_page
from mapro_core.figures.lessons.work import MOST_AGENTS, SHAPES, growth, shaped
from mapro_core.figures.messages.steps import Network, Walkthrough
from pages.widgets.charts import show_charts
from pages.widgets.pipeline.draft import draft_source
from pages.widgets.session import link
from pages.widgets.text import show
from pages.widgets.viewer import edits_of, show_viewer


def pick_lesson() -> Lesson:
    """The choice lives in the URL, so that a link opens a lesson."""
    numbered = {key: f"{n}. {lesson.title}" for n, (key, lesson) in enumerate(lessons().items(), 1)}
    asked = st.query_params.get("lesson", "")
    st.session_state["lesson"] = asked if asked in numbered else "chain"
    st.segmented_control(
        "Lesson",
        numbered,
        format_func=numbered.__getitem__,
        key="lesson",
        required=True,
        on_change=lambda: st.query_params.update(lesson=st.session_state["lesson"]),
        label_visibility="collapsed",
    )
    return lessons()[st.session_state["lesson"]]


def pick(label: str, options: list[str], key: str) -> str:
    """The choice outlasts a visit to another lesson, as the edited tables do."""
    return st.segmented_control(label, options, default=options[0], required=True, key=key, persist_state="session")


def work_network() -> tuple[Network, str, bool]:
    """A graph of the chosen shape and size, its name, and whether its growth chart stands in place of its steps."""
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        shape = pick("Hand-offs", list(SHAPES), "work-shape")
        agents = st.slider("Agents, N", 2, MOST_AGENTS, 8, key="work-agents", persist_state="session")
        size = st.slider("Candidates each, K", 2, 10, 3, key="work-size", persist_state="session")
        is_charted = pick("Show", ["Growth", "Steps"], "work-view") == "Growth"
    if is_charted:
        show_charts("growth", [growth(shape, agents, size)])
    names, edges = shaped(shape, agents)
    return random_network(lettered(names, size), edges, seed=0), f"{shape} {agents} {size}", is_charted


def own_network() -> tuple[Network, str]:
    source = draft_source()
    if source is None:
        show(
            "Draw a graph on the Pipeline page, or upload one there, and it appears here with rewards to edit.", "info"
        )
        link("pipeline", "Draw a graph")
        st.stop()
    pipeline = source.pipeline
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        size = st.number_input("Candidates each", 2, 6, 2, width=160, key="own-size", persist_state="session")
        seed = st.number_input("Seed of the rewards", 0, 999_999, 0, width=160, key="own-seed", persist_state="session")
        link("pipeline", "Change the graph")
    network = random_network(lettered(pipeline.names, size), pipeline.handoffs, seed)
    return network, f"{pipeline.names} {pipeline.handoffs} {size} {seed}"


def exports(lesson: Lesson, network: Network, walkthrough: Walkthrough) -> None:
    st.caption("One file that steps and checks predictions offline, with the tables as you have them now.")
    page = lesson_page(f"{lesson.title}: {lesson.question}", walkthrough)
    download("Download the lesson", f"{lesson.key}-lesson.html", page)
    if not fits_on_paper(network):
        st.caption("This graph is too large to work by hand. Use fewer agents or candidates to get exercises.")
        return
    st.caption("Exercises to print: this graph with fresh rewards. The same seed gives the same sheet.")
    with st.container(horizontal=True):
        seed = st.number_input("Seed", 0, 999_999, 1, key="exercise-seed", persist_state="session")
        number = st.number_input("Exercises", 1, 10, 3, key="exercise-count", persist_state="session")
    both = exercises_zip(lesson.key, lesson.title, network, seed, number)
    download("Download the exercises and their answer key", f"{lesson.key}-exercises-{seed}.zip", both)


def download(label: str, name: str, content: str | bytes) -> None:
    st.download_button(label, content, name, key=label, on_click="ignore", width="stretch")


def main() -> None:
    bar = st.container(horizontal=True, vertical_alignment="center")
    with bar:
        heading = st.empty()
        lesson = pick_lesson()
    heading.subheader(lesson.question, width="stretch")
    is_charted, variant = False, ""
    if lesson.network:
        network = lesson.network
    elif lesson.key == "work":
        network, variant, is_charted = work_network()
    else:
        network, variant = own_network()
    network_name = f"{lesson.key} {variant}"
    network = network.edited(edits_of(network_name))
    walkthrough = lesson.walk_through(network)
    if walkthrough and is_charted:
        show(f"{walkthrough.frames[0].note} {walkthrough.frames[-1].note}", "info")
    else:
        show_viewer(walkthrough, lesson.key, network_name, teaching=True)
    if walkthrough:
        with bar, (menu := st.popover("Export", icon=":material/download:", key="lesson-export", on_change="rerun")):
            if menu.open:
                exports(lesson, network, walkthrough)


main()
