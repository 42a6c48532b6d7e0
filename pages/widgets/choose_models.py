"""Choosing and testing the models of a run."""

from typing import get_args

import streamlit as st

from mapro_core.models.calls import Role
from mapro_core.models.endpoint import USUAL_KEYS
from mapro_core.models.prices import Price
from mapro_core.runs.setup import Model, Models
from mapro_core.runs.tryouts import check_model
from pages.widgets.session import workspace
from pages.widgets.text import errors_shown, label, show

PROVIDERS = {
    "practice": "Practice (simulated, no key)",
    "anthropic": "Anthropic",
    "openai": "OpenAI, or a compatible server",
    "ollama": "Ollama",
}
EXAMPLES = {"anthropic": "claude-haiku-5-5", "openai": "The model's id", "ollama": "A name that ollama list shows"}


def choose_models(agents: tuple[str, ...]) -> Models | None:
    """None until every model has a name."""
    default = _choose_model("default", with_practice=True)
    if default is None or default.simulated:
        return Models(default) if default else None
    parts = {f"role-{role}": f"The {role}" for role in get_args(Role) if role != "agent"}
    parts |= {f"agent-{name}": f"Agent {name}" for name in agents}
    own: dict[str, Model | None] = {}
    for part in st.multiselect(
        "Another model for", parts, format_func=parts.__getitem__, placeholder="A role or an agent"
    ):
        with st.expander(label(parts[part]), expanded=True):
            own[part] = _choose_model(part, with_practice=False)
    if None in own.values():
        return None
    return Models(
        default,
        {role: model for role in get_args(Role) if (model := own.get(f"role-{role}"))},
        {name: model for name in agents if (model := own.get(f"agent-{name}"))},
    )


def reply_seconds(model: Model) -> float | None:
    """How long the model took when it was tested, if it was."""
    seconds: float | None = st.session_state.get(f"seconds-{model.spec}-{model.base_url}")
    return seconds


def _choose_model(part: str, with_practice: bool) -> Model | None:
    kinds = [kind for kind in PROVIDERS if with_practice or kind != "practice"]
    kind = st.selectbox(
        "Provider", kinds, format_func=PROVIDERS.__getitem__, key=f"provider-{part}", persist_state="session"
    )
    if kind == "practice":
        show(
            "An offline simulation that plays every role on the samples. It shows the workbench, not a model.", "muted"
        )
        return Model("practice")
    key = f"{part}-{kind}"
    name = st.text_input("Model name", placeholder=EXAMPLES[kind], key=f"name-{key}", persist_state="session").strip()
    row = st.container(horizontal=True)
    with row.popover("Address, key and price"):
        url = st.text_input("Base URL", placeholder="The provider's own", key=f"url-{key}", persist_state="session")
        usual = USUAL_KEYS.get(kind, "") if not url else ""
        variable = st.text_input(
            "The key's environment variable", placeholder=usual, key=f"variable-{key}", persist_state="session"
        )
        # The address is part of this field's identity, so a typed key never follows a change of address.
        secret = st.text_input("Or the key itself", type="password", key=f"key-{key}-{url}", help="It is never stored.")
        left, right = st.columns(2)
        read = left.number_input("Dollars per million tokens in", 0.0, value=None, key=f"in-{key}")
        written = right.number_input("Dollars per million tokens out", 0.0, value=None, key=f"out-{key}")
        st.caption("Give the price only if the model's is not known.")
    testing = row.button("Test", key=f"test-{key}", disabled=not name, help="Makes one short call.")
    if not name:
        return None
    price = None if read is None or written is None else Price(read, written)
    model = Model(f"{kind}:{name}", url.strip() or None, variable.strip() or None, price)
    if secret or st.session_state.get(f"typed-{key}-{url}"):  # Emptying the field goes back to the environment's key.
        workspace().remember_key(model, secret)
    st.session_state[f"typed-{key}-{url}"] = bool(secret)
    if testing:
        _test(model)
    return model


def _test(model: Model) -> None:
    with errors_shown(), st.spinner("Asking the model"):
        checked = check_model(workspace(), model, ask=True)
        st.session_state[f"seconds-{model.spec}-{model.base_url}"] = checked.seconds
        show(f"It answered in {checked.seconds:.1f} s: {checked.reply}", "success")
