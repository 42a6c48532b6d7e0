"""The drawn pipeline as the pages see it, and the edits that the canvas and the form share."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import streamlit as st

from mapro_core.runs.setting_up.pipeline_draft import Draft, Drafts
from mapro_core.runs.setting_up.pipeline_edits import COLUMN, Point, edits, free_spot
from mapro_core.runs.values.pipelines import Agent, Pipeline, Source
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
    drafts().open(Draft.opened(source, sample))
    select(None)
    refit()


def unsaved_note() -> str | None:
    """What a page that uses the draft should say, if text was typed that is not in it."""
    titles = [unsaved.field.title for unsaved in drafts().unsaved.values()]
    return f"On the Pipeline page, what you typed is not saved: {', '.join(titles)}. Mend it there." if titles else None


def selected() -> str | None:
    """The agent that the form shows."""
    draft, chosen = drafts().current, st.session_state.get("draft-selected")
    order = draft.pipeline.order
    return next((name for name in order if draft.id_of(name) == chosen), next(iter(order), None))


def select(name: str | None) -> None:
    st.session_state["draft-selected"] = name and drafts().current.id_of(name)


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


def rename(name: str, new: str) -> None:
    def renamed(draft: Draft) -> Draft:
        agent = draft.pipeline.agent(name) if name in draft.places else Agent(name, "")
        return draft.with_agent(name, replace(agent, name=new))

    drafts().change(renamed)


@st.cache_resource(show_spinner=False)
def _drafts(home: Path) -> Drafts:
    return Drafts(home)
