"""New run: what to optimize, on which rows and models, and what it will take."""

import streamlit as st

from mapro_core.data.rows import Splits
from mapro_core.figures.blocks import counted
from mapro_core.figures.graph import agent_graph
from mapro_core.models.budget import DEFAULT_CALLS, DEFAULT_COST
from mapro_core.models.gate import DEFAULT_CONCURRENCY
from mapro_core.pipeline.formats.source import Source
from mapro_core.pipeline.graph import MAX_CANDIDATES
from mapro_core.runs.outlook import Outlook
from mapro_core.runs.setup import Models, Setup
from mapro_core.search.methods.catalog import METHODS
from mapro_core.search.steering import Review
from mapro_core.search.task import Options
from pages.widgets.choose_data import choose_pipeline, choose_splits, preview
from pages.widgets.choose_metric import choose_metric, try_metric
from pages.widgets.choose_models import choose_models, reply_seconds
from pages.widgets.controls import REVIEW_MODES
from pages.widgets.session import go, workspace
from pages.widgets.text import errors_shown, show, simulated_badge

MOST_AGENTS_DRAWN = 8
EXAMPLES = "Where rules fall short, rows are copied into a prompt. Whoever gets the prompt then gets that data."
ALWAYS_JUDGE = "Off, the default method asks it only where that is cheaper than rollouts. On, Rewards has its tables."


def describe(source: Source) -> None:
    pipeline = source.pipeline
    if len(pipeline.agents) <= MOST_AGENTS_DRAWN:
        with st.container(key="thumbnail"):
            st.graphviz_chart(agent_graph(pipeline))
    else:
        show(f"{len(pipeline.agents)} agents and {len(pipeline.edges)} hand-offs.", "muted")
    for note in source.notes:
        show(note, "info")


def choose_plan(source: Source | None, metric: str | None, models: Models | None) -> tuple[Setup | None, Review, str]:
    left, right = st.columns(2)
    calls = left.number_input("Cap in calls", 1, value=DEFAULT_CALLS, step=500)
    usual = f"{DEFAULT_COST:g}, if priced"
    cost = right.number_input("Cap in dollars", 0.01, value=None, step=1.0, placeholder=usual)
    left, right = st.columns(2, vertical_alignment="bottom")
    method = left.selectbox("Method", METHODS, help="\n".join(f"- **{n}**: {m.summary}." for n, m in METHODS.items()))
    with right.popover("More", icon=":material/tune:", width="stretch"):
        name = st.text_input("Name of the run", placeholder="The pipeline's")
        left, right = st.columns(2)
        rounds = left.number_input("Most rounds", 1, value=None, placeholder="No limit")
        seed = right.number_input("Seed", 0, value=0)
        pool = left.number_input("Candidates an agent", 2, MAX_CANDIDATES, Options().pool_size)
        concurrency = right.number_input("Calls at once", 1, value=DEFAULT_CONCURRENCY)
        mutations = st.toggle("Propose mutations", True, help="Off, it only chooses among the given candidates.")
        examples = st.toggle("Allow examples, which puts training rows into the prompts", help=EXAMPLES)
        always_judge = st.toggle("Ask the judge in every round", help=ALWAYS_JUDGE)
        knowledge = st.toggle("Use the knowledge base's approved entries", True)
    review = st.selectbox("Review", REVIEW_MODES, format_func=REVIEW_MODES.__getitem__, label_visibility="collapsed")
    if not (source and metric and models):
        return None, review, name
    options = Options(
        method=method,
        seed=seed,
        rounds=rounds,
        mutations=mutations,
        pool_size=pool,
        examples=examples,
        always_judge=always_judge,
    )
    return Setup(source, metric, models, options, calls, cost, concurrency, knowledge=knowledge), review, name


def estimate(expected: Outlook, review: Review) -> None:
    seconds, cost = expected.seconds, expected.cost
    figures = {
        "Calls": f"{expected.calls:,}",
        "Cost": "unpriced" if cost is None else f"${cost:,.2f}",
        "Time": f"{seconds:.0f} s" if seconds < 90 else f"{seconds / 60:,.0f} min",
        "Cards to review": f"{expected.cards * (review != 'none'):,}",
    }
    with st.container(horizontal=True, gap="xsmall", horizontal_alignment="distribute"):
        for name, figure in figures.items():
            st.metric(name, figure, width="content")
    rounds = counted(expected.rounds, "round")
    show(f"Estimates for {rounds}; a run that stalls stops sooner. {expected.expectation}", "muted")
    simulated_badge(expected.setup.simulated)


def launch(setup: Setup, splits: Splits, review: Review, name: str) -> None:
    expected = workspace().forecast(setup, splits, reply_seconds(setup.models.default))
    if expected.refusal:
        show(expected.refusal, "error")
        return
    estimate(expected, review)
    if st.button("Start the run", type="primary", icon=":material/play_arrow:", width="stretch"):
        with st.spinner("Checking the models"):
            run = workspace().create(setup, splits, name, review)
        run.start("review")
        go("run", run)


st.title("New run")
first, second, third = st.columns([1.15, 1, 1], border=True)
source, sample, splits = None, None, None
with first:
    st.subheader("1 · Pipeline and rows")
    with errors_shown():
        source, sample = choose_pipeline()
    if source:
        describe(source)
    with errors_shown():
        splits = choose_splits(source, sample)
with second:
    st.subheader("2 · Model and metric")
    models = choose_models(source.pipeline.names if source else ())
    metric = choose_metric(sample.metric if sample else "exact")
with third:
    st.subheader("3 · Budget")
    setup, review, name = choose_plan(source, metric, models)
    if setup and splits:
        with errors_shown():
            launch(setup, splits, review, name)
    else:
        needs = {"a pipeline": source, "rows": splits, "a model's name": models, "the metric's criteria": metric}
        show(f"Still needed: {', '.join(need for need, given in needs.items() if not given)}.", "info")
if second.button("Try it on 3 rows", icon=":material/science:", disabled=not (setup and splits)) and setup and splits:
    try_metric(setup, splits)
if splits:
    preview(splits)
