"""The form beside the canvas. It makes every edit by keyboard, and each field is saved as it is left."""

from dataclasses import replace
from functools import partial
from typing import Any, get_args

import streamlit as st

from mapro_core.runs.setting_up.pipeline_draft import Draft
from mapro_core.runs.setting_up.pipeline_edits import (
    OWN_PROMPT,
    edits,
    passages,
    placeholder_name,
    protected,
    protecting,
    typed,
)
from mapro_core.runs.values.pipelines import END, MAX_LOOP_ROUNDS, Agent, Effort, Pipeline
from pages.widgets.pipeline import draft
from pages.widgets.pipeline.draft_fields import agent_field, choose_one, choose_some, pipeline_field, setting, synced
from pages.widgets.pipeline.tool_form import tool_fields
from pages.widgets.text import attempt, label, show

MOST_PLACEHOLDERS = 8  # listed of each kind
CONDITIONS = (
    "Leave it empty to hand off always. Write a label that the reply must name, as in `billing` or `billing, refund`; "
    "a field of a JSON reply, as in `desk = billing`; or `otherwise`."
)


def agent_form(pipeline: Pipeline, agent: Agent) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        choose_one("Agent", pipeline.order, synced("agent", agent.name, draft.select), label_visibility="collapsed")
        st.button("Add", icon=":material/add:", on_click=attempt, args=(draft.add_agent,))
        remove = (draft.edit, partial(edits.remove_agent, name=agent.name))
        st.button("Remove", icon=":material/delete:", on_click=attempt, args=remove)
    prompt, wiring, tools, settings, whole = st.tabs(["Prompt", "Hand-offs", "Tools", "Settings", "Pipeline"])
    with prompt:
        _prompt_fields(agent)
    with wiring:
        _wiring_fields(pipeline, agent)
    with tools:
        tool_fields(pipeline, agent)
    with settings:
        _settings_fields(agent)
    with whole:
        _pipeline_fields(pipeline)


def _prompt_fields(agent: Agent) -> None:
    def kept(_: Pipeline, now: Agent) -> list[str]:
        return list(dict.fromkeys(filter(None, protected(now.prompt))))

    def protect(current: Draft, now: Agent, chosen: list[str]) -> Draft:
        return current.with_agent(now.name, replace(now, prompt=protecting(now.prompt, chosen)))

    st.text_input("Name", **setting(agent.name, "name", str.strip))
    st.text_area(
        "Prompt",
        height=230,
        placeholder="The system message. With none, the agent passes its input on.",
        **setting(agent.name, "prompt", lambda text: text if text.strip() else ""),
    )
    choose_some(
        "Protected text",
        passages(agent.prompt),
        agent_field(agent.name, "the protected text", kept, protect),
        placeholder="Sentences that no mutation may touch",
        help="Or type `<keep>` and `</keep>` around any passage. The tags are never sent.",
    )
    st.toggle("Locked: never change this prompt", **setting(agent.name, "locked"))
    if agent.prompt_file:
        show(f"An export writes this prompt to {agent.prompt_file}.", "muted")


def _wiring_fields(pipeline: Pipeline, agent: Agent) -> None:
    def rewire(current: Draft, now: Agent, parents: list[str]) -> Draft:
        return current.edited(edits.set_parents(current.pipeline, now.name, tuple(parents)))

    field = agent_field(agent.name, "the hand-offs", lambda whole, now: list(whole.parents(now.name)), rewire)
    choose_some("Takes hand-offs from", pipeline.order, field, placeholder="No agent")
    if children := pipeline.children(agent.name):
        for child in children:
            title = f"Hands off to {label(child)} when"
            st.text_input(title, placeholder="Always", help=CONDITIONS, **_condition(agent.name, child))
        st.text_input("Ends the work when", placeholder="Never", **_condition(agent.name, END))
    if agent.system is not None:
        st.text_area("System message, which is not optimized", height=90, **setting(agent.name, "system"))
    st.text_area(
        "Input",
        height=150,
        placeholder="The user message. With none, it is the row's input, then each parent's output under its name.",
        **setting(agent.name, "input", lambda text: text or None, lambda text: text or ""),
    )
    offered = [
        "input",
        *pipeline.parents(agent.name)[:MOST_PLACEHOLDERS],
        *list(pipeline.constants)[:MOST_PLACEHOLDERS],
    ]
    if agent.system is not None:
        offered.append(OWN_PROMPT)
    names = ", ".join(f"`{{{placeholder_name(name)}}}`" for name in offered)
    st.caption(f"Placeholders: {names}, or an input column by name. `\\{{name}}` sends the braces as text.")


def _condition(source: str, target: str) -> dict[str, Any]:
    edge = source, target
    return pipeline_field(
        f"the condition from {source} to {'the end' if target == END else target}",
        lambda pipeline: typed.condition_text(pipeline.routes_on(edge)),
        lambda pipeline, text: edits.set_routes(pipeline, edge, typed.condition(edge, text)),
        lambda pipeline: edge in pipeline.edges or (target == END and source in pipeline.names),
    )


def _settings_fields(agent: Agent) -> None:
    left, right = st.columns(2)
    left.number_input("Most tokens in a reply", 1, placeholder="2048", **setting(agent.name, "max_tokens"))
    right.number_input("Temperature", 0.0, 2.0, step=0.1, placeholder="Default", **setting(agent.name, "temperature"))
    choose_one(
        "Thinking effort",
        ("default", *get_args(Effort)),
        setting(agent.name, "effort", lambda word: None if word == "default" else word, lambda word: word or "default"),
        help="How long a model that thinks may do so before it answers. Thinking is paid for, and never scored.",
    )
    st.text_area(
        "JSON schema of the reply", height=80, **setting(agent.name, "schema", typed.schema, typed.schema_text)
    )
    st.toggle("Run the Python in its reply, in the sandbox", **setting(agent.name, "runs_code"))
    with st.expander("More prompts for the starting pool", key="form-candidates"):
        for index in range(len(agent.candidates) + 1):
            title = f"Candidate {index + 1}" if index < len(agent.candidates) else "New candidate"
            st.text_area(title, height=80, **_candidate(agent.name, index))


def _candidate(agent: str, index: int) -> dict[str, Any]:
    def save(current: Draft, now: Agent, text: str) -> Draft:
        texts = (*now.candidates[:index], text, *now.candidates[index + 1 :])
        return current.with_agent(now.name, replace(now, candidates=tuple(filter(str.strip, texts))))

    return agent_field(agent, f"candidate {index + 1}", lambda _, now: "".join(now.candidates[index : index + 1]), save)


def _pipeline_fields(pipeline: Pipeline) -> None:
    def field(name: str) -> dict[str, Any]:
        return pipeline_field(
            f"the pipeline's {name}", lambda now: getattr(now, name), lambda now, value: replace(now, **{name: value})
        )

    st.text_input("Pipeline name", **field("name"))
    st.text_area(
        "Goal",
        height=110,
        placeholder="What you want of the pipeline, in a sentence or two.",
        help="The advisers that find and fix faults read it. The agents never do.",
        **field("goal"),
    )
    choose_one(
        "Output: the agent whose reply is scored",
        ("", *pipeline.order) if pipeline.routes or not pipeline.output else pipeline.order,
        field("output"),
        format_func=lambda name: name or "The last agent that ran",
    )
    st.number_input("Rounds of each loop", 1, MAX_LOOP_ROUNDS, disabled=not pipeline.loop_edges, **field("loop_rounds"))
    constants = pipeline_field(
        "the constants",
        lambda now: typed.constants_text(now.constants),
        lambda now, text: edits.set_constants(now, typed.constants(text)),
    )
    about = "One a line. `{date}` in a prompt or an input is then filled with it, for every row."
    st.text_area("Constants", height=80, placeholder="date: 2025-06-01", help=about, **constants)
