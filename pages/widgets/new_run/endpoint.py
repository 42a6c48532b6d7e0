"""Where a model is reached: its address, key, headers and price."""

import os
import re
from dataclasses import replace

import streamlit as st

from mapro_core.errors import InputError
from mapro_core.runs.setup import Model
from mapro_core.runs.values.models import USUAL_KEYS, Price
from pages.widgets.form import Form, number_in
from pages.widgets.session import workspace

PRICES = {"in": "Dollars per million tokens in", "out": "Dollars per million tokens out"}
KEY_HELP = "It stays in memory until the app stops. It is never stored, and is sent to this address alone."
HEADERS_HELP = "One a line, as the header's name and the environment variable that holds its value."


def choose_endpoint(form: Form, part: str, usual: Model) -> Model:
    """The model with what is typed in place of its own settings. Every field is drawn before any is refused."""
    url = form.field(
        st.text_input,
        "Base URL",
        f"{part}-url",
        usual.base_url or "",
        _may_hold_secret,
        placeholder="The provider's own",
    ).strip()
    if _server(url) != _server(usual.base_url):  # Secrets that were meant for one server do not follow to another.
        usual = replace(usual, api_key_env=None, headers={})
    model = replace(usual, base_url=url or None)
    _ask_key(f"{form.name}-{part}-key", model)
    variable = form.field(
        st.text_input,
        "The key's environment variable",
        f"{part}-variable",
        usual.api_key_env or "",
        lambda text: not _is_variable(text),
        placeholder="" if url else USUAL_KEYS.get(usual.provider, ""),
    ).strip()
    listed = (f"{usual.price.input:g}", f"{usual.price.output:g}") if usual.price else ("", "")
    prices = [
        form.field(column.text_input, title, f"{part}-price-{way}", dollars, placeholder="As listed")
        for column, (way, title), dollars in zip(st.columns(2), PRICES.items(), listed, strict=True)
    ]
    lines = form.field(
        st.text_area,
        "Headers",
        f"{part}-headers",
        "\n".join(f"{name}={variable}" for name, variable in usual.headers.items()),
        lambda text: not all(map(_is_header, text.splitlines())),
        placeholder="X-Team=TEAM_TOKEN",
        height=68,
        help=HEADERS_HELP,
    ).splitlines()
    if variable and not _is_variable(variable):
        raise InputError("“The key's environment variable” takes a name, such as MY_API_KEY. Type a key in “Key”.")
    return replace(model, api_key_env=variable or None, price=_price(prices), headers=_headers(lines))


def _ask_key(key: str, model: Model) -> None:
    """A key is forgotten only when a person says so, and a key in the field never follows to another server."""
    state, memory = st.session_state, workspace().memory
    server = _server(model.base_url)

    def forget() -> None:
        state[key] = ""
        memory.remember_key(model, "")

    def forget_if_emptied() -> None:
        if not state[key]:
            forget()

    typed_for = state.get(f"{key}-server", server)
    state[f"{key}-server"] = server
    if typed_for != server and state.get(key) and state[key] == state.get(f"{key}-typed"):
        state[key] = ""
        st.toast("The address has changed, so type the key again.")
    if typed := state.get(key, ""):
        memory.remember_key(model, typed)
    state[f"{key}-typed"] = typed
    is_held = bool(memory.keys.get((model.provider, model.base_url)))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input(
            "Key",
            type="password",
            key=key,
            placeholder="The key that you typed is in use" if is_held else "Or name its variable below",
            help=KEY_HELP,
            on_change=forget_if_emptied,
        )
        st.button("Forget", key=f"{key}-forget", on_click=forget, disabled=not is_held)


def _price(typed: list[str]) -> Price | None:
    read, written = (number_in(title, text, float) for title, text in zip(PRICES.values(), typed, strict=True))
    if read is None and written is None:
        return None
    if read is None or written is None:
        raise InputError(f"Only half of the price is given. Fill in “{PRICES['in' if read is None else 'out']}” too.")
    return Price(read, written)


def _headers(lines: list[str]) -> dict[str, str]:
    for number, line in enumerate(lines, 1):
        if not _is_header(line):  # The line may hold the secret itself, so it is not repeated.
            raise InputError(
                f"Line {number} of “Headers” is not a header and a variable. Write it as X-Team=TEAM_TOKEN."
            )
    pairs = (line.partition("=") for line in lines if line.strip())
    return {name.strip(): variable.strip() for name, _, variable in pairs}


def _server(url: str | None) -> str:
    """The address without its path."""
    return re.sub(r"(?<![/:])/.*", "", url or "")


def _may_hold_secret(url: str) -> bool:
    """A login, or a key in its query."""
    return any(mark in url for mark in "@?#")


def _is_variable(text: str) -> bool:
    """Anything else may be a key that was pasted into the wrong field."""
    return text.strip() in os.environ or bool(re.fullmatch(r"\s*[A-Z_][A-Z0-9_]*\s*", text))


def _is_header(line: str) -> bool:
    name, _, variable = line.partition("=")
    return not line.strip() or bool(re.fullmatch(r"\s*[\w-]+\s*", name) and _is_variable(variable))
