"""Choosing a pipeline and its rows: a sample, the drawn one, or uploads, with any ambiguous column asked."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from mapro_core.data.columns import NO_TARGET, choose_columns, to_rows
from mapro_core.data.read import read_table
from mapro_core.data.rows import Row, Splits
from mapro_core.data.splits import split
from mapro_core.data.table import Table, as_text
from mapro_core.errors import InputError
from mapro_core.pipeline.checks import wanted_columns
from mapro_core.pipeline.formats.source import Source
from mapro_core.runs.samples import Sample, samples
from pages.widgets.draft import draft_sample, draft_source
from pages.widgets.pipeline_files import uploaded_pipeline
from pages.widgets.text import show

PREVIEW_ROWS = 20
PREVIEW_CHARACTERS = 300
SHARES = (50, 25, 25)
_SERIES = "\0"  # stands for a numbered series of columns, such as answer1 and answer2


@dataclass(frozen=True)
class Upload:
    """Rows read from a file. `key` differs whenever the rows may."""

    key: str
    rows: tuple[Row, ...]


def choose_pipeline() -> tuple[Source | None, Sample | None]:
    """The pipeline, and the sample whose rows suit it."""
    by_name, drawn = {found.name: found for found in samples()}, draft_source()
    origins = ["Sample", *["Drawn"] * bool(drawn), "Upload"]
    asked = st.query_params.get("origin")
    usual = asked if asked in origins else origins[-2]
    origin = st.segmented_control(
        "Pipeline from", origins, default=usual, required=True, label_visibility="collapsed", width="stretch"
    )
    if origin == "Drawn" and drawn:
        show(f"{drawn.pipeline.name}, as it stands on the Pipeline page.", "muted")
        return drawn, by_name.get(draft_sample() or "")
    if origin == "Sample":
        name = st.selectbox("Sample", by_name, format_func=lambda n: by_name[n].title, label_visibility="collapsed")
        show(by_name[name].about, "muted")
        return by_name[name].source, by_name[name]
    return uploaded_pipeline("pipeline-file"), None


def choose_splits(source: Source | None, sample: Sample | None) -> Splits | None:
    wanted = wanted_columns(source.pipeline) if source else ()
    main = upload_rows("Your own rows, in place of the sample's" if sample else "Rows", "rows", wanted)
    if not main and sample and not st.session_state.get("rows-file"):
        main = Upload(sample.name, sample.rows)
    with st.expander("Split, or a separate test file"):
        shares = tuple(
            column.number_input(f"{name} %", 0, 100, share, step=5)
            for column, name, share in zip(st.columns(3), ("Training", "Validation", "Test"), SHARES, strict=True)
        )
        test = upload_rows("Test rows", "test", wanted)
    if not main or (st.session_state.get("test-file") and not test):
        return None
    return _split((main.key, test and test.key), shares, main.rows, test.rows if test else None)


def upload_rows(label: str, key: str, wanted: Collection[str]) -> Upload | None:
    """None until a file is given and its columns are settled."""
    file = st.file_uploader(label, key=f"{key}-file", help="CSV, TSV, Excel, JSON or JSON Lines, gzipped or not.")
    if not file:
        return None
    table = _table(file.file_id, file)
    inputs, target = _ask_columns(table, wanted, f"{key}-{file.file_id}")
    if not inputs or target is None:
        show("The columns' names leave this open. Choose the inputs and the right answer.", "warning")
        return None
    identity = repr((file.file_id, inputs, target, sorted(wanted)))
    return Upload(identity, _rows(identity, table, inputs, target, wanted))


def preview(splits: Splits) -> None:
    sizes = {"training": len(splits.train), "validation": len(splits.validation), "test": len(splits.test)}
    parts = "".join(f'<span style="flex: {size}">{size:,} {name}</span>' for name, size in sizes.items() if size)
    st.html(f'<div class="mapro-split">{parts}</div>')
    rows = splits.train[:PREVIEW_ROWS]
    shown = {f"Input “{name}”": [row.inputs.get(name, "") for row in rows] for name in rows[0].inputs}
    shown["Right answer"] = [as_text(row.target) for row in rows]
    cut = {name: [cell[:PREVIEW_CHARACTERS] for cell in cells] for name, cells in shown.items()}
    st.dataframe(cut, height=178, alt="The first training rows")


def _ask_columns(table: Table, wanted: Collection[str], key: str) -> tuple[list[str], str | None]:
    """Each choice starts filled in where it is plain from the names, and empty where it is not."""
    left, right = st.columns(2)
    usual: tuple[str, ...] | None = None
    with suppress(InputError):
        usual = choose_columns(table, wanted=wanted)[1]
    options = [*table.columns, NO_TARGET]
    names = {NO_TARGET: "None (for a rubric)"}
    if usual and len(usual) > 1:
        options.insert(0, _SERIES)
        names[_SERIES] = ", ".join(usual)
    start = None if not usual else 0 if len(usual) > 1 else options.index(usual[0])
    target = right.selectbox("Right answer", options, start, lambda c: names.get(c, c), key=f"{key}-target")
    guessed: tuple[str, ...] = ()
    with suppress(InputError):
        guessed = choose_columns(table, None, None if target == _SERIES else target, wanted=wanted)[0]
    return left.multiselect("Inputs", table.columns, guessed, key=f"{key}-inputs-{guessed}"), target


@st.cache_resource(max_entries=3, scope="session", show_spinner="Reading the file")
def _table(identity: str, _file: UploadedFile) -> Table:
    return read_table(_file.name, _file.getvalue())


@st.cache_resource(max_entries=3, scope="session", show_spinner=False)
def _rows(identity: str, _table: Table, _inputs: list[str], _target: str, _wanted: Collection[str]) -> tuple[Row, ...]:
    return to_rows(_table, _inputs, None if _target == _SERIES else _target, wanted=_wanted)


@st.cache_resource(max_entries=1, scope="session", show_spinner=False)
def _split(identity: object, shares: tuple[int, ...], _rows: tuple[Row, ...], _test: tuple[Row, ...] | None) -> Splits:
    return split(_rows, shares, _test)
