"""Choosing other models for the agents to try, and what the search is to look for among them."""

from dataclasses import replace

import streamlit as st

from mapro_core.runs.services.model_choices import MOST_CHOICES
from mapro_core.runs.setup import SMALL_PRACTICE, Model, Models
from pages.widgets.form import Form
from pages.widgets.new_run.models import choose_model, unnamed

AIMS = {"cheapest": "Lowest cost", "best": "Best score"}
ABOUT = "The search picks each agent's model with its prompt. With no targets, today's outputs serve as targets."
MARGIN = "The most that the score may fall. The result says “no worse” only if the test rows rule out such a loss."
USUAL_POINTS = 5.0


def choose_cheaper(form: Form, models: Models | None) -> tuple[Models | None, float | None]:
    """The models with those to try, or None while one has no name, and the margin."""
    if not form.field(st.toggle, "Try cheaper models", "cheaper", False, help=ABOUT) or models is None:
        return models, None
    left, right = st.columns(2)
    aim = form.field(left.selectbox, "Look for", "cheaper-aim", "cheapest", options=AIMS, format_func=AIMS.get)
    margin = None
    if aim == "cheapest":
        limits = {"min_value": 0.5, "max_value": 99.0, "step": 1.0, "format": "%g", "help": MARGIN}
        margin = form.field(right.number_input, "Margin in points", "cheaper-margin", USUAL_POINTS, **limits) / 100
    if models.simulated:
        st.caption("The practice model's small size is tried. Its prices and its slips are simulated.")
        return replace(models, choices=(Model(SMALL_PRACTICE),)), margin
    count = form.field(st.number_input, "Models to try", "cheaper-count", 1, min_value=1, max_value=MOST_CHOICES)
    chosen = []
    for number in range(1, count + 1):
        with st.expander(f"Model {number} to try", expanded=True):
            chosen.append(choose_model(form, f"choice-{number}", unnamed(models.default), with_practice=False)[0])
    if None in chosen:
        return None, margin
    effort = models.playing("agent").effort
    return replace(models, choices=tuple(replace(model, effort=effort) for model in chosen if model)), margin
