import io
import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook

from mapro_core.data.columns.to_rows import to_rows
from mapro_core.data.labels import Label, labelled_rows
from mapro_core.data.read import read_table
from mapro_core.data.rows import ChatTurn, make_row
from mapro_core.data.splits import split
from mapro_core.errors import InputError, MaproError
from mapro_core.figures.results.report import html_report
from mapro_core.models.prices import Price
from mapro_core.pipeline.formats.read import parse_pipeline
from mapro_core.runs import archive
from mapro_core.runs.labelling.export import Export, every_mark, fill_new_run, for_rubric, with_answers
from mapro_core.runs.labelling.inputs import InputsFile, sample_inputs
from mapro_core.runs.labelling.outputs import make_outputs, outputs_cost
from mapro_core.runs.labelling.rubric import RubricWork, latest_agreement
from mapro_core.runs.labelling.sets import LabelSet, Subject, create_label_set
from mapro_core.runs.results.agreement import grader_notes
from mapro_core.runs.results.report import report
from mapro_core.runs.samples import sample
from mapro_core.runs.setting_up.run_draft import RunDraft
from mapro_core.runs.setup import Model, Models, Setup
from mapro_core.runs.workspace import Workspace
from mapro_core.search.task import Options
from tests.model_server import ModelServer

SOURCE = parse_pipeline({"echo.yaml": "name: echo\ngoal: Say if a number is even.\nagents: {only: Say even or odd.}"})


@pytest.fixture
def home(tmp_path):
    return Workspace(tmp_path / "labels")


def from_file(home, name, text):
    file = InputsFile(name, text.encode())
    return create_label_set(home, Subject(SOURCE), file.inputs(file.usual_inputs(SOURCE.pipeline), SOURCE.pipeline))


def numbers(home, count):
    return from_file(home, "inputs.csv", "input\n" + "".join(f"number {n}\n" for n in range(count)))


def served(home, server, **caps):
    model = Model("openai:test-model", server.base_url(), price=Price(1, 5))
    home.remember_key(model, "dummy")
    return Setup(SOURCE, "", Models(model), **caps)


def read_back(name, content):
    return to_rows(read_table(name, content))


def test_a_cap_ends_the_outputs_and_the_rest_follow_without_paying_twice(home):
    labels = numbers(home, 30)
    with ModelServer(lambda call: "even") as server:
        setup = served(home, server, max_calls=10)
        cost = outputs_cost(setup, [label.row for label in labels.labels()])
        assert cost.startswith("About 30 calls ($0.0")
        assert "end it early" in cost
        assert not server.calls
        made = make_outputs(labels, setup, 30)
        assert len(server.calls) == 10
        assert made.outputs == len(labels.tally().ready) > 0
        assert "The cap was spent" in made.notes[0]
        make_outputs(labels, replace(setup, max_calls=100), 30)
    assert [label.output for label in labels.labels()] == ["even"] * 30
    assert sum(call.user.startswith("number") for call in server.calls) == 30


def test_marks_are_stored_as_they_are_made_and_only_on_an_output(home):
    labels = numbers(home, 3)
    with ModelServer(lambda call: "even") as server:
        make_outputs(labels, served(home, server), 2)
    labels.label(1, "wrong", correction=" odd\n")
    labels.label(1, comment="One is odd.")
    labels.label(0, "wrong", correction="even ")
    again = LabelSet(Workspace(home.home), labels.id).labels()
    assert [(each.mark, each.correction, each.comment) for each in again[:2]] == [
        ("wrong", "", ""),
        ("wrong", "odd", "One is odd."),
    ]
    with pytest.raises(InputError, match="Row 3 has no output"):
        labels.label(2, "right")


TEXTS = st.sampled_from(["", "a", "a ", "b", "c"])


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("xy"), TEXTS, st.sampled_from(["", "right", "wrong"]), TEXTS), max_size=6))
def test_a_rejected_or_unmarked_output_never_becomes_a_target(marks):
    labels = [Label(place, make_row({"input": text}), *rest) for place, (text, *rest) in enumerate(marks)]
    rejected = {(label.row.id, label.output.strip()) for label in labels if label.mark == "wrong"}
    for label, row in zip(labels, labelled_rows(labels), strict=True):
        assert (row.id, row.target) not in rejected
        assert row.target in {"right": (label.output.strip(), None), "wrong": (label.correction.strip(), None)}.get(
            label.mark, (None,)
        )


@pytest.mark.parametrize("inputs", [("input",), ("question", "customer")])
@pytest.mark.parametrize("earlier", [(), (ChatTurn("user", "Hi"), ChatTurn("assistant", "Hello"))])
def test_both_exports_read_back_and_a_formula_stays_text(inputs, earlier):
    rows = [make_row(dict.fromkeys(inputs, f"={n}+1"), earlier=earlier) for n in range(4)]
    labels = [
        Label(0, rows[0], "007", "right"),
        Label(1, rows[1], "@SUM(A1)", "wrong", "=1+1", "-too long\nby far"),
        Label(2, rows[2], "#N/A", "wrong", comment="rude"),
        Label(3, rows[3], "ünï", "wrong"),
    ]
    export = Export(tuple(labelled_rows(labels)), "")
    assert [row.target for row in export.rows] == ["007", "=1+1", None, None]
    assert read_back("marks.jsonl", export.json_lines()) == export.rows
    assert read_back("marks.xlsx", export.workbook()) == export.rows
    cells = [cell for line in load_workbook(io.BytesIO(export.workbook())).active for cell in line if cell.value]
    assert {cell.data_type for cell in cells} == {"s", "b"}


def test_a_text_that_excel_would_cut_short_is_refused():
    with pytest.raises(InputError, match=r"input of row 1.*JSON Lines"):
        Export((make_row({"input": "x" * 40_000}),), "").workbook()


def test_a_log_opens_with_its_outputs_and_marks_and_an_export_opens_again(home):
    log = [
        {"input": "one", "recorded_output": "even", "rejected": True, "complaint": "It is odd."},
        {"input": "two", "recorded_output": "even", "target": "even"},
        {"input": "three", "recorded_output": "even", "rejected": True, "target": "odd"},
        {"input": "four", "recorded_output": "even"},
        {"input": "four", "recorded_output": "even"},
    ]
    labels = from_file(home, "log.jsonl", "\n".join(map(json.dumps, log)))
    expected = [("wrong", "", "It is odd."), ("right", "", ""), ("wrong", "odd", ""), ("", "", "")]
    assert [(each.mark, each.correction, each.comment) for each in labels.labels()] == expected
    assert [row.target for row in with_answers(labels).rows] == ["even", "odd"]
    again = from_file(home, "marks.jsonl", every_mark(labels).json_lines().decode())
    assert [(each.mark, each.correction, each.comment) for each in again.labels()] == expected[:3]
    assert {row.target for row in read_back("inputs.jsonl", for_rubric(labels).json_lines())} == {None}


def test_an_approved_reply_stands_for_the_label_that_it_names_and_fills_new_run(home, tmp_path):
    labels = numbers(home, 12)
    with ModelServer(lambda call: f"I think that {call.user} is even.") as server:
        make_outputs(labels, served(home, server), 12)
    labels.label(0, "wrong", "even")
    for place in range(1, 12):
        labels.label(place, *(("wrong", "odd", "Look at the last digit.") if place % 2 else ("right",)))
    draft = RunDraft(tmp_path / "draft")
    draft.set("calls", 77)
    fill_new_run(draft, labels, with_answers(labels), None)
    rows = read_back("labels.jsonl", draft.read(*draft.files("rows")))
    assert [(row.target, bool(row.complaint)) for row in rows] == [("even", False), ("odd", True)] * 6
    assert draft.values == {"calls": 77, "metric-name": "label", "origin": "Upload"}
    assert parse_pipeline({file.name: draft.read(file) for file in draft.files("pipeline")}) == SOURCE
    assert "3 test rows, no gain can be shown" in labels.tally().promise


def grading(call):
    """The agent always says even. The grader is right, but passes every number that ends in 1."""
    if "You write the criteria" in call.system:
        return json.dumps({"criteria": ["Names the right parity; briefly."]})
    if "You grade" in call.system:
        return json.dumps({"1": {"reason": "parity", "met": call.user.split("\n")[1][-1] in "024681"}})
    return "even"


def test_the_grader_is_measured_blind_on_rows_that_the_draft_never_saw(home):
    labels = numbers(home, 60)
    with ModelServer(grading) as server:
        setup = served(home, server)
        make_outputs(labels, setup, 60)
        for place in range(60):
            labels.label(place, *(("wrong", "SECRET", f"Remark {place}.") if place % 2 else ("right",)))
        RubricWork(labels, setup).draft()
        sheet = server.calls[-1].user
        agreement = RubricWork(labels, setup).measure()
    splits = split(for_rubric(labels).rows)
    held_out = {int(row.inputs["input"].split()[1]) for row in (*splits.validation, *splits.test)}
    assert {n for n in range(60) if f"Remark {n}." in sheet} == set(range(1, 60, 2)) - held_out
    graded = [call.user for call in server.calls if "You grade" in call.system]
    assert len(graded) == 30
    assert not any("SECRET" in text or "Remark" in text for text in graded)
    fooled = {n for n in held_out if n % 10 == 1}
    assert (agreement.agreed, agreement.passed_wrong, agreement.failed_right) == (30 - len(fooled), len(fooled), 0)
    assert {each.label.place for each in latest_agreement(labels)[1]} == fooled != set()

    def note(metric, models=setup.models):
        return " ".join(grader_notes(home.database, Setup(SOURCE, metric, models), splits.train))

    assert agreement.text in note(f"rubric: {labels.criteria}")
    assert agreement.text in note(json.dumps([{"metric": "rubric", "criteria": labels.criteria}]))
    assert "edited since" in note(f"rubric: {labels.criteria}\nIs polite.")
    assert "the one that was measured is openai:test-model" in note(
        f"rubric: {labels.criteria}", Models(Model("ollama:x"))
    )
    assert note("label") == ""
    criteria = labels.criteria
    labels.delete()
    assert agreement.text in note(f"rubric: {criteria}")
    assert not home.database.query("SELECT * FROM labels")


def test_a_grader_that_cannot_answer_is_an_error_and_no_figure(home):
    labels = numbers(home, 12)
    with ModelServer(lambda call: "even") as server:
        setup = served(home, server)
        make_outputs(labels, setup, 12)
        for place in range(12):
            labels.label(place, "right")
        labels.set_criteria("Mine.")
        with pytest.raises(MaproError, match="drafted no criteria"):
            RubricWork(labels, setup).draft()
        with pytest.raises(MaproError, match=r"No row could be graded.*stronger model"):
            RubricWork(labels, setup).measure()
    assert (labels.criteria, latest_agreement(labels)) == ("Mine.", None)


def test_the_practice_model_plays_a_rubric_and_its_report_and_saved_run_quote_the_figure(home, tmp_path):
    reviews = sample("review-verdict")
    labels = create_label_set(home, Subject(reviews.source), sample_inputs(reviews))
    setup = Setup(reviews.source, "", Models(Model("practice")), Options(rounds=1))
    make_outputs(labels, setup, 40)
    for label, row in zip(labels.labels(range(40)), reviews.rows, strict=False):
        labels.label(label.place, "right" if label.output == row.target else "wrong")
    RubricWork(labels, setup).draft()
    run = home.create(
        replace(setup, metric=f"rubric: {labels.criteria}"), split(for_rubric(labels).rows), review="none"
    )
    run.work()
    assert report(run).test.after > report(run).test.before
    assert "never measured" in html_report(run)
    agreement = RubricWork(labels, setup).measure()
    assert agreement.agreed > agreement.graded * 0.7
    assert agreement.text in html_report(run)
    assert agreement.text in " ".join(report(archive.load(Workspace(tmp_path / "other"), archive.save(run))).notes)
