"""Choosing a pipeline and its rows: a sample, the drawn one, or uploads."""

from collections import Counter

import streamlit as st

from mapro_core.errors import InputError
from mapro_core.figures.graph import agent_graph, size_in_words
from mapro_core.figures.table import text_table
from mapro_core.runs.files.pipelines import MAX_TOTAL_BYTES, parse_pipeline
from mapro_core.runs.samples import Sample, samples
from mapro_core.runs.setting_up.pipeline_edits import arrange
from mapro_core.runs.values.pipelines import Source, listed, wanted_columns
from mapro_core.runs.values.rows import Row, Splits, as_text, split
from pages.widgets.board import board
from pages.widgets.form import Form
from pages.widgets.new_run.rows import Upload, decoded, kept_rows
from pages.widgets.pipeline.draft import draft_sample, draft_source, set_draft, unsaved_note
from pages.widgets.pipeline.files import FORMATS
from pages.widgets.session import go
from pages.widgets.text import show

PREVIEW_ROWS = 20
PREVIEW_CHARACTERS = 300
MOST_DRAWN_ACROSS, MOST_DRAWN_DOWN = 4, 3  # In a larger picture the names would be too small to read.


def choose_pipeline(form: Form) -> tuple[Source | None, Sample | None]:
    """The pipeline, and the sample whose rows suit it."""
    by_name, drawn = {found.name: found for found in samples()}, draft_source()
    origins = ["Sample", "Drawn", "Upload"] if drawn else ["Sample", "Upload"]
    if (asked := st.query_params.pop("origin", None)) in origins:
        form.set("origin", asked)
    origin = form.field(
        st.segmented_control,
        "Pipeline from",
        "origin",
        "Drawn" if drawn else "Sample",
        options=origins,
        required=True,
        label_visibility="collapsed",
        width="stretch",
    )
    if origin == "Drawn" and drawn:
        show(f"{drawn.pipeline.name}, as it stands on the Pipeline page.", "muted")
        if note := unsaved_note():
            show(note, "warning")
        return _described(drawn), by_name.get(draft_sample() or "")
    if origin == "Upload":
        return _uploaded(form), None
    name = form.field(
        st.selectbox,
        "Sample",
        "sample",
        next(iter(by_name)),
        options=by_name,
        format_func=lambda name: by_name[name].title,
        label_visibility="collapsed",
        on_change=lambda: form.draft.forget("metric-name"),
    )
    show(by_name[name].about, "muted")
    return _described(by_name[name].source), by_name[name]


def choose_splits(form: Form, source: Source | None, sample: Sample | None) -> Splits | None:
    wanted = wanted_columns(source.pipeline) if source else ()
    main = kept_rows(form, "Your own rows, in place of the sample's" if sample else "Rows", "rows", wanted)
    if sample and not form.draft.files("rows"):
        main = Upload(sample.name, sample.rows)
    with st.expander("Split, or a separate test file"):
        left, right = st.columns(2)
        limits = {"min_value": 1, "max_value": 99, "step": 5}
        training = form.field(left.number_input, "Training %", "training-share", 50, **limits)
        validation = form.field(right.number_input, "Validation %", "validation-share", 25, **limits)
        st.caption("The rest is for the test. With a test file, the rows above are split in the ratio of these two.")
        test = kept_rows(form, "Test rows", "test", wanted)
    if training + validation > 100:
        raise InputError(
            f"“Training %” and “Validation %” add up to {training + validation}. Lower them to 100 or less."
        )
    if not main or (form.draft.files("test") and not test):
        return None
    shares = (training, validation, 100 - training - validation)
    return _split((main.key, test and test.key), shares, main.rows, test.rows if test else None)


def preview(splits: Splits) -> None:
    sizes = {"training": len(splits.train), "validation": len(splits.validation), "test": len(splits.test)}
    parts = "".join(f'<span style="flex: {size}">{size:,} {name}</span>' for name, size in sizes.items() if size)
    st.html(f'<div class="mapro-split">{parts}</div>')
    rows, shown = splits.train[:PREVIEW_ROWS], {}
    if any(row.earlier for row in rows):
        shown["Earlier turns"] = [" ".join(f"{turn.role}: {turn.text}" for turn in row.earlier) for row in rows]
    shown |= {f"Input “{name}”": [row.inputs.get(name, "") for row in rows] for name in rows[0].inputs}
    shown["Right answer"] = [as_text(row.target) for row in rows]
    cut = [[cell[:PREVIEW_CHARACTERS] for cell in row] for row in zip(*shown.values(), strict=True)]
    board("first-rows", [("rows", text_table(shown, cut, "listing texts"))], height="178px")


def _uploaded(form: Form) -> Source | None:
    files = form.files("Pipeline file", "pipeline", several=True, max_upload_size=MAX_TOTAL_BYTES >> 20, help=FORMATS)
    if not files:
        return None
    contents = {file.name: form.draft.read(file) for file in files}
    source = _described(decoded(form, "pipeline", lambda encoding: parse_pipeline(contents, encoding)))
    has_prompts = any(source.pipeline.prompts.values())
    if st.button("Open on the canvas", type="secondary" if has_prompts else "primary", icon=":material/account_tree:"):
        set_draft(source)
        form.set("origin", "Drawn")
        go("pipeline")
    return source


def _described(source: Source) -> Source:
    pipeline = source.pipeline
    columns = Counter(x for x, _ in arrange(pipeline).values())
    if len(columns) <= MOST_DRAWN_ACROSS and max(columns.values()) <= MOST_DRAWN_DOWN:
        with st.container(key="thumbnail"):
            st.graphviz_chart(agent_graph(pipeline))
    else:
        show(f"{size_in_words(pipeline)}: {listed(pipeline.order)}.", "muted")
    for note in source.notes:
        show(note, "info")
    return source


@st.cache_resource(max_entries=1, scope="session", show_spinner=False)
def _split(identity: object, shares: tuple[int, ...], _rows: tuple[Row, ...], _test: tuple[Row, ...] | None) -> Splits:
    return split(_rows, shares, _test)
