"""Making a label set, and running the pipeline on its inputs. The pipeline and the models are New run's."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from mapro_core.figures.costs import dollars
from mapro_core.runs.labelling.inputs import Inputs, InputsFile, sample_inputs
from mapro_core.runs.labelling.outputs import make_outputs, outputs_cost, outputs_evaluator
from mapro_core.runs.labelling.sets import LabelSet, Subject, Tally, create_label_set
from mapro_core.runs.samples import Sample, samples
from mapro_core.runs.setting_up.run_draft import KeptFile
from mapro_core.runs.setting_up.tryouts import can_practise
from mapro_core.runs.setup import Setup
from mapro_core.runs.values.pipelines import Pipeline
from mapro_core.runs.values.rows import Label
from mapro_core.wording import counted
from pages.widgets.form import Form, choose_caps, new_run_form, number_in
from pages.widgets.new_run.data import choose_pipeline
from pages.widgets.new_run.models import choose_models
from pages.widgets.new_run.rows import FORMATS, decoded
from pages.widgets.new_run.tools import choose_tools
from pages.widgets.session import workspace
from pages.widgets.text import errors_shown, show, simulated_badge, still_needed, waiting

USUAL_ROWS = 100


def new_label_set() -> None:
    form = new_run_form()
    first, second, third = st.columns([1.15, 1, 1], border=True)
    subject, inputs, setup = None, None, None
    with first:
        st.subheader("1 · Pipeline and inputs")
        with st.container(), errors_shown():
            source, sample = choose_pipeline(form)
            subject = Subject(source, sample.name if sample else None) if source else None
        with st.container(), errors_shown():
            inputs = _choose_inputs(form, subject) if subject else None
    with second, errors_shown():
        st.subheader("2 · Model")
        if subject and inputs and not inputs.waiting:
            show("Every input has a recorded output, so no model is called.", "muted")
        elif subject:
            setup = choose_setup(subject, inputs.labels[:1] if inputs else ())
    with third, errors_shown():
        st.subheader("3 · Outputs")
        if subject and inputs and (setup or not inputs.waiting):
            _start(form, subject, inputs, setup)
        else:
            still_needed({"a pipeline": subject, "inputs": inputs, "a model": setup})


def choose_setup(subject: Subject, some: Sequence[Label] = (), with_tools: bool = True) -> Setup | None:
    """The models, the tools and the caps. None until every model has a name."""
    form, pipeline = new_run_form(), subject.source.pipeline
    with st.container():
        models = choose_models(pipeline.names, can_practise(pipeline, [label.row for label in some]))
    tools = choose_tools(form, pipeline, _sample(subject)) if with_tools else {}
    calls, typed_cost = choose_caps(form, "label-")
    cost = number_in("Cap in dollars", typed_cost, float)
    return Setup(subject.source, "", models, max_calls=calls, max_cost=cost, **tools) if models else None


def more_outputs(labels: LabelSet, tally: Tally) -> None:
    left, right = st.columns(2, border=True)
    setup, waiting_rows = None, tally.waiting
    with left, errors_shown():
        setup = choose_setup(labels.subject, labels.labels(waiting_rows[:1]))
    with right, errors_shown():
        most = _choose_count(len(waiting_rows))
        if setup is None:
            show("Still needed: a model.", "info")
            return
        show(outputs_cost(setup, [each.row for each in labels.labels(waiting_rows[:most])], labels))
        simulated_badge(setup.simulated)
        if _run_button(most):
            _make(labels, setup, most)


def _start(form: Form, subject: Subject, inputs: Inputs, setup: Setup | None) -> None:
    """There is no `setup` if every input has a recorded output."""
    if setup is None:
        if st.button("Label the recorded outputs", type="primary", width="stretch"):
            _create(form, subject, inputs)
            st.rerun()
        return
    most = _choose_count(len(inputs.waiting))
    show(outputs_cost(setup, inputs.waiting[:most]))
    simulated_badge(setup.simulated)
    if _run_button(most):
        with st.spinner("Checking the models", show_time=True):
            outputs_evaluator(workspace(), setup, inputs.waiting[:most])
        _make(_create(form, replace(subject, simulated=setup.simulated), inputs), setup, most)


def _create(form: Form, subject: Subject, inputs: Inputs) -> LabelSet:
    labels = create_label_set(workspace(), subject, inputs)
    st.session_state["label-set"] = labels.id
    form.draft.forget("inputs")
    st.query_params["set"] = labels.id
    return labels


def _make(labels: LabelSet, setup: Setup, most: int) -> None:
    before = len(labels.tally().ready)
    with waiting("Running the pipeline") as show_trouble:
        bar = st.empty()

        def watch(trouble: str | None) -> None:
            done = len(labels.tally().ready) - before
            bar.progress(min(1.0, done / most), f"{done:,} of {most:,}. Leaving this page stops it and keeps these.")
            show_trouble(trouble)

        made = make_outputs(labels, setup, most, watch)
    spent = f"{counted(made.outputs, 'output')} took {counted(made.spend.calls, 'call')} ({dollars(made.spend)})."
    st.session_state[f"spent-on-{labels.id}"] = spent
    st.session_state[f"notes-on-{labels.id}"] = made.notes
    st.session_state["label-visit"] = st.session_state.get("label-visit", 0) + 1  # Back to the first tab.
    st.rerun()


def _run_button(most: int) -> bool:
    words = f"Run the pipeline on {counted(most, 'input')}"
    return st.button(words, key="run-inputs", type="primary", icon=":material/play_arrow:", width="stretch")


def _choose_count(rows: int) -> int:
    hint = "You can run the rest later."
    most: int = new_run_form().field(
        st.number_input, "Most inputs to run now", "label-rows", USUAL_ROWS, min_value=1, step=20, help=hint
    )
    return min(most, rows)


def _choose_inputs(form: Form, subject: Subject) -> Inputs | None:
    sample = _sample(subject)
    files = form.files(
        "Your own inputs, in place of the sample's" if sample else "Inputs, or traces", "inputs", help=FORMATS
    )
    if not files:
        return sample_inputs(sample) if sample else None
    name = f"inputs-{files[0].digest}"
    encoding, file = decoded(form, name, lambda encoding: (encoding, _read(files[0], encoding, form)))
    pipeline = subject.source.pipeline
    columns = form.field(st.multiselect, "Inputs", f"{name}-columns", file.usual_inputs(pipeline), options=file.columns)
    if not columns:
        show("The columns' names leave this open. Choose the inputs.", "warning")
        return None
    inputs = _inputs(repr((name, encoding, columns, pipeline)), file, columns, pipeline)
    for note in inputs.notes:
        show(note, "info")
    if inputs.recorded:
        words = f"Label the {counted(inputs.recorded, 'recorded output')}, and do not run those inputs"
        if not form.field(st.toggle, words, f"{name}-recorded", True):
            return inputs.without_outputs()
    return inputs


def _sample(subject: Subject) -> Sample | None:
    return next((sample for sample in samples() if sample.name == subject.sample), None)


@st.cache_resource(max_entries=1, scope="session", show_spinner="Reading the file")
def _read(file: KeptFile, encoding: str | None, _form: Form) -> InputsFile:
    return InputsFile(file.name, _form.draft.read(file), encoding)


@st.cache_resource(max_entries=1, scope="session", show_spinner=False)
def _inputs(identity: str, _file: InputsFile, _columns: Sequence[str], _pipeline: Pipeline) -> Inputs:
    return _file.inputs(_columns, _pipeline)
