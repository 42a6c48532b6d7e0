"""Form fields that are saved into the draft as they are left, and keep what was typed if it cannot be saved."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from mapro_core.runs.setting_up.pipeline_draft import Draft, Field
from mapro_core.runs.values.pipelines import Agent, Pipeline
from pages.widgets.pipeline.draft import drafts
from pages.widgets.text import attempt, show_refused


def synced(name: str, value: Any, save: Callable[[Any], None]) -> dict[str, Any]:
    """The value, key and callback of a widget that shows `value`.

    A value set through the session state never arrives if that run of the script is cut short. So the widget starts
    with its value, and is replaced, under a new key, when the value is changed by anything but itself.
    """
    states = st.session_state.setdefault("form-states", {})
    revision, held = states.get(name, (0, value))
    if held != value:
        revision += 1
    states[name] = revision, value
    key = f"form-{name}--{revision}"

    def changed() -> None:
        # A widget that has been replaced may still report. That says nothing of what its successor shows.
        is_shown = states[name][0] == revision
        if is_shown:
            states[name] = revision, st.session_state[key]
        if is_shown or st.session_state[key] != value:
            save(st.session_state[key])

    return {"value": value, "key": key, "on_change": changed}


def choose_one(label: str, options: Sequence[Any], field: dict[str, Any], **looks: Any) -> None:
    st.selectbox(label, options, options.index(field.pop("value")), **field, **looks)


def choose_some(label: str, options: Iterable[str], field: dict[str, Any], **looks: Any) -> None:
    st.multiselect(label, list(dict.fromkeys(options)), field.pop("value"), **field, **looks)


def bound(field: Field) -> dict[str, Any]:
    """The widget's arguments. The value last seen here goes with each save, so that another tab's edit is noticed."""
    seen = st.session_state.setdefault("form-seen", {})
    seen[field.key] = field.read(drafts().current)
    unsaved = drafts().unsaved.get(field.key)

    def save(typed: Any) -> None:
        attempt(drafts().enter, field, typed, seen[field.key])
        if field.is_in(drafts().current):
            seen[field.key] = field.read(drafts().current)

    # The class that Streamlit makes of a key keeps only its plain letters, which two names may share.
    name = hashlib.sha256(field.key.encode()).hexdigest()[:12]
    return synced(name, unsaved.text if unsaved else seen[field.key], save)


def agent_field(
    agent: str, title: str, read: Callable[[Pipeline, Agent], Any], write: Callable[[Draft, Agent, Any], Draft]
) -> dict[str, Any]:
    """The field follows its agent through a change of name. `title` names it in messages, as in "the prompt"."""
    owner = drafts().current.id_of(agent)
    return bound(
        Field(
            f"{owner}-{title}",
            f"{title} of {agent}",
            lambda draft: read(draft.pipeline, draft.agent_with(owner)),
            lambda draft, typed: write(draft, draft.agent_with(owner), typed),
            lambda draft: owner in map(draft.id_of, draft.pipeline.names),
        )
    )


def setting(
    agent: str,
    name: str,
    parse: Callable[[Any], Any] = lambda typed: typed,
    shown: Callable[[Any], Any] = lambda value: value,
) -> dict[str, Any]:
    """The field for one attribute of an agent."""
    return agent_field(
        agent,
        f"the {name}",
        lambda _, now: shown(getattr(now, name)),
        lambda draft, now, typed: draft.with_agent(now.name, replace(now, **{name: parse(typed)})),
    )


def pipeline_field(
    title: str,
    read: Callable[[Pipeline], Any],
    write: Callable[[Pipeline, Any], Pipeline],
    is_in: Callable[[Pipeline], bool] = lambda pipeline: bool(pipeline.agents),
) -> dict[str, Any]:
    return bound(
        Field(
            title,
            title,
            lambda draft: read(draft.pipeline),
            lambda draft, typed: draft.edited(write(draft.pipeline, typed)),
            lambda draft: is_in(draft.pipeline),
        )
    )


def unsaved_texts() -> None:
    """Each stays on the page, whichever agent is chosen, until it is mended or discarded."""
    with st.container():
        for key, unsaved in drafts().unsaved.items():
            show_refused(f"Not saved: {unsaved.field.title}. {unsaved.reason}", unsaved.at)
            with st.container(horizontal=True):
                if unsaved.is_conflict:
                    st.button("Save it anyway", key=f"insist-{key}", on_click=attempt, args=(drafts().insist, key))
                st.button("Discard what I typed", key=f"discard-{key}", on_click=drafts().discard, args=(key,))
                if unsaved.is_conflict:
                    with st.popover("The other tab's text"):
                        st.code(unsaved.field.read(drafts().current), None, wrap_lines=True)
