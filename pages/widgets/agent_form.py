"""The form beside the canvas. It makes every edit by keyboard, and each field is saved as it is left."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import streamlit as st

from mapro_core.document import load
from mapro_core.errors import InputError
from mapro_core.pipeline import edits
from mapro_core.pipeline.graph import MAX_LOOP_ROUNDS, Agent, Pipeline
from mapro_core.pipeline.template import passages, placeholder_name, protected, protecting
from pages.widgets import draft
from pages.widgets.text import attempt

Save = Callable[[Any], None]


def agent_form(pipeline: Pipeline, agent: Agent) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        picker = _bound("agent", agent.name, draft.select)
        st.selectbox("Agent", pipeline.order, label_visibility="collapsed", **picker)
        st.button("Add", icon=":material/add:", on_click=attempt, args=(draft.add_agent,))
        remove = (lambda: draft.edit(lambda now: edits.remove_agent(now, agent.name)),)
        st.button("Remove", icon=":material/delete:", on_click=attempt, args=remove)
    prompt, wiring, settings, whole = st.tabs(["Prompt", "Hand-offs and input", "Settings", "Pipeline"])
    with prompt:
        _prompt_fields(agent)
    with wiring:
        _wiring_fields(pipeline, agent)
    with settings:
        _settings_fields(agent)
    with whole:
        _pipeline_fields(pipeline)


def _prompt_fields(agent: Agent) -> None:
    st.text_input("Name", **_field(agent, "name", str.strip))
    st.text_area(
        "Prompt",
        height=190,
        placeholder="The system message. With none, the agent passes its input on.",
        **_field(agent, "prompt", lambda text: text if text.strip() else ""),
    )

    def protect(chosen: list[str]) -> None:
        draft.change_agent(agent.name, prompt=protecting(agent.prompt, chosen))

    st.multiselect(
        "Protected text",
        dict.fromkeys(passages(agent.prompt)),
        placeholder="Sentences that no mutation may touch",
        help="Or type `<keep>` and `</keep>` around any passage. The tags are never sent.",
        **_bound(f"{agent.name}-protected", [*dict.fromkeys(filter(None, protected(agent.prompt)))], protect),
    )
    st.toggle("Locked: never change this prompt", **_field(agent, "locked", bool))


def _wiring_fields(pipeline: Pipeline, agent: Agent) -> None:
    def rewire(parents: list[str]) -> None:
        draft.edit(lambda now: edits.set_parents(now, agent.name, tuple(parents)))

    parents = list(pipeline.parents(agent.name))
    st.multiselect(
        "Takes hand-offs from",
        pipeline.order,
        placeholder="No agent",
        **_bound(f"{agent.name}-parents", parents, rewire),
    )
    st.text_area(
        "Input",
        height=190,
        placeholder="The user message. With none, it is the row's input, then each parent's output under its name.",
        **_field(agent, "input", lambda text: text or None, agent.input or ""),
    )
    names = ", ".join(f"`{{{placeholder_name(name)}}}`" for name in ["input", *parents[:8]])
    st.caption(f"Placeholders: {names}, or an input column by name. `\\{{name}}` sends the braces as text.")


def _settings_fields(agent: Agent) -> None:
    left, right = st.columns(2)
    left.number_input("Most tokens in a reply", 1, value=None, placeholder="2048", **_field(agent, "max_tokens"))
    right.number_input("Temperature", 0.0, 2.0, None, 0.1, placeholder="Default", **_field(agent, "temperature"))
    schema = json.dumps(agent.schema, indent=1, ensure_ascii=False) if agent.schema else ""
    st.text_area("JSON schema of the reply", height=80, **_field(agent, "schema", _schema, schema))
    st.toggle("Run the Python in its reply, in the sandbox", **_field(agent, "runs_code", bool))
    with st.expander(f"More prompts for the starting pool ({len(agent.candidates)})"):
        for index, text in enumerate((*agent.candidates, "")):

            def save(new: str, index: int = index) -> None:
                texts = (*agent.candidates[:index], new, *agent.candidates[index + 1 :])
                draft.change_agent(agent.name, candidates=tuple(filter(str.strip, texts)))

            key = f"{agent.name}-candidate-{index}-of-{len(agent.candidates)}"
            st.text_area(f"Candidate {index + 1}" if text else "New candidate", height=80, **_bound(key, text, save))


def _pipeline_fields(pipeline: Pipeline) -> None:
    def field(name: str) -> dict[str, Any]:
        return _bound(
            name, getattr(pipeline, name), lambda value: draft.edit(lambda now: replace(now, **{name: value}))
        )

    st.text_input("Pipeline name", **field("name"))
    st.text_area(
        "Goal",
        height=110,
        placeholder="What you want of the pipeline, in a sentence or two.",
        help="The advisers that find and fix faults read it. The agents never do.",
        **field("goal"),
    )
    st.selectbox("Output: the agent whose reply is scored", pipeline.order, **field("output"))
    st.number_input("Rounds of each loop", 1, MAX_LOOP_ROUNDS, disabled=not pipeline.loop_edges, **field("loop_rounds"))


def _schema(text: str) -> Any:
    schema = load(text, as_json=True) if text.strip() else None
    if not isinstance(schema, dict | None):
        raise InputError('The schema is not a JSON object. Write one such as {"type": "object"}, or leave it empty.')
    return schema


def _field(
    agent: Agent, name: str, read: Callable[[Any], Any] = lambda value: value, shown: Any = None
) -> dict[str, Any]:
    value = getattr(agent, name) if shown is None else shown
    return _bound(f"{agent.name}-{name}", value, lambda typed: draft.change_agent(agent.name, **{name: read(typed)}))


def _bound(name: str, value: Any, save: Save) -> dict[str, Any]:
    """A widget's key and callback. It takes the draft's value only when that changes, so a refused text is not lost."""
    key, shown = f"form-{name}", st.session_state.setdefault("form-values", {})
    if key not in st.session_state or (shown.get(key) != value and st.session_state[key] != value):
        st.session_state[key] = value
    shown[key] = value
    return {"key": key, "on_change": attempt, "args": (lambda: save(st.session_state[key]),)}
