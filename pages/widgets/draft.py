"""The drawn pipeline as the pages see it, and the edits that the canvas and the form share."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import streamlit as st

from mapro_core.errors import InputError
from mapro_core.pipeline import edits
from mapro_core.pipeline.formats.source import Source
from mapro_core.pipeline.graph import Agent, Pipeline
from mapro_core.pipeline.layout import COLUMN, Point, free_spot
from mapro_core.runs.drafts import Draft, Drafts
from pages.widgets.session import workspace


def drafts() -> Drafts:
    return _drafts(workspace().home)


def draft_source() -> Source | None:
    draft = drafts().current
    return draft.source if draft.pipeline.agents else None


def draft_sample() -> str | None:
    return drafts().current.sample


def set_draft(source: Source, sample: str | None = None) -> None:
    """Replace the draft. Undo brings the old one back."""
    drafts().change(lambda _: Draft.opened(source, sample))
    select(None)
    refit()


def selected() -> str | None:
    """The agent that the form shows."""
    order, chosen = drafts().current.pipeline.order, st.session_state.get("draft-selected")
    return chosen if chosen in order else next(iter(order), None)


def select(name: str | None) -> None:
    st.session_state["draft-selected"] = name


def refit() -> None:
    """Have the canvas bring every agent into view."""
    st.session_state["draft-fit"] = st.session_state.get("draft-fit", 0) + 1


def edit(change: Callable[[Pipeline], Pipeline]) -> None:
    drafts().change(lambda draft: draft.edited(change(draft.pipeline)))


def add_agent(at: Point | None = None, parent: str | None = None) -> None:
    """With no place given, the new agent stands beside the selected one."""
    beside = selected()

    def added(draft: Draft) -> Draft:
        name = edits.unused_name(draft.pipeline)
        pipeline = edits.add_agent(draft.pipeline, Agent(name, ""))
        x, y = draft.places.get(beside or "", (-COLUMN, 0))
        place = at or free_spot(draft.places, (x + COLUMN, y))
        return draft.edited(edits.connect(pipeline, (parent, name)) if parent else pipeline, {name: place})

    drafts().change(added)
    select(drafts().current.pipeline.names[-1])


def change_agent(agent: str, /, **fields: Any) -> None:
    def changed(draft: Draft) -> Draft:
        if agent not in draft.places:
            raise InputError(f"Agent {agent!r} has been renamed or deleted, perhaps in another tab. Choose it again.")
        after = replace(draft.pipeline.agent(agent), **fields)
        return draft.edited(edits.change_agent(draft.pipeline, agent, after), {after.name: draft.places[agent]})

    drafts().change(changed)
    if "name" in fields and st.session_state.get("draft-selected") == agent:
        select(fields["name"])


@st.cache_resource(show_spinner=False)
def _drafts(home: Path) -> Drafts:
    return Drafts(home)
