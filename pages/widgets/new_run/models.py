"""Choosing and testing the models of a run."""

from dataclasses import replace
from itertools import cycle
from typing import get_args

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mapro_core.runs.setting_up.tryouts import check_model
from mapro_core.runs.setup import Model, Models
from mapro_core.runs.values.models import Effort, Role
from pages.widgets.form import Form, new_run_form
from pages.widgets.new_run.endpoint import choose_endpoint
from pages.widgets.session import workspace
from pages.widgets.text import errors_shown, label, show, waiting

PROVIDERS = {
    "practice": "Practice (simulated, no key)",
    "anthropic": "Anthropic",
    "openai": "OpenAI, or a compatible server",
    "ollama": "Ollama",
}
EXAMPLES = {"anthropic": "claude-haiku-5-5", "openai": "The model's id", "ollama": "A name that ollama list shows"}
ROLES: dict[Role, str] = {role: "The agents" if role == "agent" else f"The {role}" for role in get_args(Role)}
USUAL_EFFORT = "usual"


def choose_models(agents: tuple[str, ...], practice: bool = True) -> Models | None:
    """The models of the next run. `practice` says whether the practice model can play the pipeline."""
    start = Models(Model("practice" if practice else "anthropic:"))
    return edit_models(new_run_form(), agents, start, with_practice=True)


def edit_models(form: Form, agents: tuple[str, ...], start: Models, with_practice: bool = False) -> Models | None:
    """None until every model has a name and sound settings."""
    default, row = choose_model(form, "model", start.default, with_practice)
    if default and default.simulated:
        return Models(default)
    with row.popover("Thinking effort"):
        places = zip(ROLES, cycle(st.columns(3)), strict=False)
        efforts = {role: _choose_effort(form, place, role, start.playing(role).effort) for role, place in places}
        st.caption("Thinking is paid for as output. An agent's own effort, set on the Pipeline page, comes first.")
    own = _choose_own_models(form, agents, start, default)
    if default is None or None in own.values():
        return None
    default = replace(default, effort=start.default.effort)
    playing = {role: replace(own.get(f"role-{role}") or default, effort=efforts[role]) for role in ROLES}
    return Models(
        default,
        {role: model for role, model in playing.items() if model != default},
        {name: replace(model, effort=efforts["agent"]) for name in agents if (model := own.get(f"agent-{name}"))},
    )


def _choose_own_models(
    form: Form, agents: tuple[str, ...], start: Models, default: Model | None
) -> dict[str, Model | None]:
    """The roles and agents that do not use the main model, each as "role-NAME" or "agent-NAME", with its own."""
    at_start = {f"role-{role}": model for role, model in start.roles.items() if not _is_same(model, start.default)}
    at_start |= {f"agent-{name}": model for name, model in start.agents.items()}
    titles = {f"role-{role}": title for role, title in ROLES.items() if role != "agent"}
    titles |= {f"agent-{name}": f"Agent {name}" for name in agents}
    if "role-agent" in at_start:
        titles["role-agent"] = ROLES["agent"]
    hints = {"options": titles, "format_func": titles.get, "placeholder": "A role or an agent"}
    own = {}
    for part in form.field(st.multiselect, "Another model for", "model-parts", list(at_start), **hints):
        with st.expander(label(titles[part]), expanded=True):
            own[part], _ = choose_model(form, part, at_start.get(part) or unnamed(default), with_practice=False)
    return own


def reply_seconds(model: Model) -> float | None:
    """How long the model took when it was tested, if it was."""
    seconds: float | None = st.session_state.get(f"seconds-{model.spec}-{model.base_url}")
    return seconds


def choose_model(form: Form, part: str, start: Model, with_practice: bool) -> tuple[Model | None, DeltaGenerator]:
    """The model, and the row of its buttons."""
    kinds = [kind for kind in PROVIDERS if with_practice or kind != "practice"]
    kind = form.field(
        st.selectbox, "Provider", f"{part}-provider", start.provider, options=kinds, format_func=PROVIDERS.get
    )
    if kind == "practice":
        show("A simulation that plays every role on the samples. It shows the workbench, not a model.", "muted")
        return Model("practice"), st.container()
    start, part = start if start.provider == kind else Model(f"{kind}:"), f"{part}-{kind}"
    usual_name = start.spec.partition(":")[2]
    name = form.field(st.text_input, "Model name", f"{part}-name", usual_name, placeholder=EXAMPLES[kind]).strip()
    row, model = st.container(horizontal=True, gap="xsmall"), None
    with st.container(), errors_shown(), row.popover("Address, key and price"):
        model = choose_endpoint(form, part, replace(start, spec=f"{kind}:{name}"))
    is_ready = bool(name and model)
    is_pressed = row.button("Test", key=f"test-{form.name}-{part}", disabled=not is_ready, help="Makes one short call.")
    if is_pressed and model:
        _test(model)
    return model if is_ready else None, row


def _choose_effort(form: Form, place: DeltaGenerator, role: Role, start: str | None) -> str | None:
    options = [USUAL_EFFORT, *get_args(Effort)]
    chosen: str = form.field(place.selectbox, ROLES[role], f"effort-{role}", start or USUAL_EFFORT, options=options)
    return None if chosen == USUAL_EFFORT else chosen


def _is_same(model: Model, other: Model) -> bool:
    return replace(model, effort=None) == replace(other, effort=None)


def unnamed(default: Model | None) -> Model:
    """Another model starts at the main one's address."""
    return replace(default, spec=f"{default.provider}:", price=None) if default else Model("anthropic:")


def _test(model: Model) -> None:
    with errors_shown(), waiting("Asking the model") as watch:
        checked = check_model(workspace(), model, ask=True, watch=watch)
        st.session_state[f"seconds-{model.spec}-{model.base_url}"] = checked.seconds
        show(f"It answered in {checked.seconds:.1f} s: {checked.reply}", "success")
