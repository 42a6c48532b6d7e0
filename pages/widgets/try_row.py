"""One row through the drawn pipeline: the exact requests for nothing, and the replies once a model is chosen."""

import html
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import streamlit as st

from mapro_core.data.rows import Row, make_row
from mapro_core.pipeline.checks import check_inputs, wanted_columns
from mapro_core.pipeline.formats.source import Source
from mapro_core.pipeline.graph import Pipeline
from mapro_core.pipeline.requests import turn_text
from mapro_core.runs.samples import samples
from mapro_core.runs.setup import Setup
from mapro_core.runs.tryouts import Tryout, try_row
from pages.widgets.choose_models import choose_models
from pages.widgets.draft import draft_sample
from pages.widgets.session import workspace
from pages.widgets.text import errors_shown, label, show, simulated_badge


@dataclass(frozen=True)
class _Turn:
    title: str
    texts: Mapping[str, str]


@st.dialog("Try one row", width="large")
def try_dialog(source: Source) -> None:
    pipeline = source.pipeline
    known = next((sample.rows for sample in samples() if sample.name == draft_sample()), ())
    left, right = st.columns([1, 2], gap="medium")
    with left:
        row = _typed_row(pipeline, known)
        models = choose_models(pipeline.names)
        calls = sum(bool(pipeline.prompts[slot.agent]) for slot in pipeline.schedule)
        sending = st.button(
            f"Run it: {calls} call{'s' * (calls != 1)}", type="primary", disabled=not (models and calls)
        )
    with right, errors_shown():
        check_inputs(pipeline, row.inputs)
        if sending and models:
            with st.spinner("Running"):
                tried = try_row(workspace(), Setup(source, "", models, max_calls=calls), row, known)
            simulated_badge(models.simulated)
            _show_answer(tried, pipeline)
            turns = list(_sent(tried))
        else:
            show("This is what each agent is sent. Run it to fill in the replies.", "muted")
            turns = list(_planned(pipeline, row))
        with st.container(height=470, border=False):
            for turn in turns:
                _show_turn(turn)


def _typed_row(pipeline: Pipeline, known: tuple[Row, ...]) -> Row:
    """It starts as the sample's first row, if the drawing began as a sample."""
    start = dict(known[0].inputs) if known else {}
    names = [name for name in wanted_columns(pipeline) if name != "input"]
    columns = list(dict.fromkeys([*start, *names])) or ["input"]
    inputs = {}
    for column in columns:
        inputs[column] = st.text_area(
            label(column), start.get(column, ""), height=90, key=f"try-{column}-{draft_sample()}"
        )
    return known[0] if known and inputs == start else make_row(inputs, None)


def _planned(pipeline: Pipeline, row: Row) -> Iterator[_Turn]:
    outputs: list[str] = []
    for slot in pipeline.schedule:
        prompt = pipeline.prompts[slot.agent]
        heard = {parent: outputs[place] for parent, place in slot.reads}
        system, user = turn_text(pipeline, slot.agent, prompt, row.inputs, heard)
        outputs.append(f"[the reply of {slot.agent}]" if prompt else user[:10_000])
        if prompt:
            yield _Turn(_title(slot.agent, slot.loop_round), {"System": system, "User": user})


def _sent(tried: Tryout) -> Iterator[_Turn]:
    for request, reply in tried.exchanges:
        heading = "Reply" if not reply or reply.stop == "done" else f"Reply ({reply.stop})"
        texts = {"System": request.system, "User": request.user, heading: reply.text if reply else "(no answer)"}
        yield _Turn(_title(request.agent or request.role, request.draw), texts)


def _title(agent: str, loop_round: int) -> str:
    return f"{agent}, round {loop_round + 1} of its loop" if loop_round else agent


def _show_answer(tried: Tryout, pipeline: Pipeline) -> None:
    if any(reply is None for _, reply in tried.exchanges):
        show(tried.rollout.error or "The model did not answer.", "error")
    else:
        show(f"Output of {pipeline.output}: {tried.rollout.output}", "success")


def _show_turn(turn: _Turn) -> None:
    rows = "".join(
        f'<b style="opacity: 0.6">{heading}</b><div class="mapro-text">{html.escape(text)}</div>'
        for heading, text in turn.texts.items()
    )
    grid = "display: grid; grid-template-columns: 4.5rem 1fr; gap: 0.3rem; max-height: none"
    st.html(f'<b>{html.escape(turn.title)}</b><div class="mapro-quote" style="{grid}">{rows}</div>')
