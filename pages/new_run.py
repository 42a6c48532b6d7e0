"""New run: what to optimize, on which rows and models, and what it will take. All of it is kept as a draft."""

from dataclasses import replace
from typing import Any

import streamlit as st

from mapro_core.runs.setting_up.tryouts import can_practise
from mapro_core.runs.setup import Setup
from mapro_core.runs.values.models import DEFAULT_CONCURRENCY
from mapro_core.runs.values.pipelines import MAX_CANDIDATES
from mapro_core.runs.values.steering import METHODS, Options, Review
from pages.widgets.form import Form, choose_caps, new_run_form, number_in
from pages.widgets.new_run.cheaper import choose_cheaper
from pages.widgets.new_run.data import choose_pipeline, choose_splits, preview
from pages.widgets.new_run.launch import launch
from pages.widgets.new_run.metric import choose_metric
from pages.widgets.new_run.models import choose_models
from pages.widgets.new_run.tools import choose_tools
from pages.widgets.new_run.try_rows import try_button
from pages.widgets.review_mode import REVIEW_MODES
from pages.widgets.text import attempt, errors_shown, refusal, still_needed

EXAMPLES = "Where rules fall short, rows are copied into a prompt. Whoever gets the prompt then gets that data."
ALWAYS_JUDGE = "Off, the default method asks it only where that is cheaper than rollouts. On, Rewards has its tables."
MUTATIONS = "Off, it only chooses among the given candidates."
CLEAR = "Puts every field back, and erases the workspace's copies of the uploaded files."


def choose_plan(form: Form) -> tuple[dict[str, Any], str]:
    """The fields of the set-up that say how to search, and the run's name."""
    calls, typed_cost = choose_caps(form)
    left, right = st.columns(2, vertical_alignment="bottom")
    summaries = "\n".join(f"- **{name}**: {method.summary}." for name, method in METHODS.items())
    method = form.field(left.selectbox, "Method", "method", Options.method, options=METHODS, help=summaries)
    with right.popover("More", icon=":material/tune:", width="stretch"):
        name = form.field(st.text_input, "Name of the run", "name", placeholder="The pipeline's")
        left, right = st.columns(2)
        rounds = form.field(left.text_input, "Most rounds", "rounds", placeholder="No limit")
        seed = form.field(right.number_input, "Seed", "seed", 0, min_value=0)
        limits = {"min_value": 2, "max_value": MAX_CANDIDATES}
        pool_size = form.field(left.number_input, "Candidates an agent", "pool", Options.pool_size, **limits)
        concurrency = form.field(right.number_input, "Calls at once", "concurrency", DEFAULT_CONCURRENCY, min_value=1)
        mutations = form.field(st.toggle, "Propose mutations", "mutations", True, help=MUTATIONS)
        words = "Allow examples, which puts training rows into the prompts"
        examples = form.field(st.toggle, words, "examples", False, help=EXAMPLES)
        always_judge = form.field(st.toggle, "Ask the judge in every round", "always-judge", False, help=ALWAYS_JUDGE)
        knowledge = form.field(st.toggle, "Use the knowledge base's approved entries", "knowledge", True)
    cost, rounds = number_in("Cap in dollars", typed_cost, float), number_in("Most rounds", rounds, int)
    options = Options(
        method=method,
        seed=seed,
        rounds=rounds,
        mutations=mutations,
        pool_size=pool_size,
        examples=examples,
        always_judge=always_judge,
    )
    plan = {"options": options, "max_calls": calls, "max_cost": cost, "concurrency": concurrency}
    return plan | {"knowledge": knowledge}, name


def choose_review(form: Form) -> Review:
    hints = {"options": REVIEW_MODES, "format_func": REVIEW_MODES.get, "label_visibility": "collapsed"}
    review: Review = form.field(st.selectbox, "Review", "review", "adopted", **hints)
    return review


def main() -> None:
    form = new_run_form()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("New run", width="stretch")
        st.button("Clear the form", type="tertiary", help=CLEAR, on_click=attempt, args=(form.draft.forget, ""))
    refusal()
    first, second, third = st.columns([1.15, 1, 1], border=True)
    source, sample, splits, setup = None, None, None, None
    tools: dict[str, Any] = {}
    plan: dict[str, Any] = {}
    name = ""
    with first:
        st.subheader("1 · Pipeline and rows")
        with st.container(), errors_shown():
            source, sample = choose_pipeline(form)
        with st.container(), errors_shown():
            splits = choose_splits(form, source, sample)
        if source:
            tools = choose_tools(form, source.pipeline, sample)
    with second:
        st.subheader("2 · Model and metric")
        with st.container():
            practice = bool(source and can_practise(source.pipeline, splits.train if splits else ()))
            models = choose_models(source.pipeline.names if source else (), practice)
            models, margin = choose_cheaper(form, models)
        with st.container():
            metric = choose_metric(form, sample.metric if sample else "exact")
    with third:
        st.subheader("3 · Budget")
        with st.container(), errors_shown():
            plan, name = choose_plan(form)
        review = choose_review(form)
    if source and metric and models and plan:
        plan["options"] = replace(plan["options"], margin=margin)
        setup = Setup(source, metric, models, **tools, **plan)
    with second:
        try_button(form, setup, splits)
    with third, errors_shown():
        if setup and splits:
            launch(setup, splits, review, name, form.draft)
        elif plan:
            still_needed({"a pipeline": source, "rows": splits, "a model": models, "the metric's criteria": metric})
    if splits:
        preview(splits)


main()
