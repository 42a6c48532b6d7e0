import csv
import gzip
import io
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mapro_core.data.columns.to_rows import to_rows
from mapro_core.data.read import read_rows, read_table
from mapro_core.data.table import MAX_BYTES, MAX_ROWS
from mapro_core.errors import InputError

PAIRS = [("Two, or three?", "007"), ("Zoë; who?", "None")]
RECORDS = [{"input": text, "target": target} for text, target in PAIRS]


def pairs(name, content, **choice):
    table = read_table(name, content.encode() if isinstance(content, str) else content)
    return [(*row.inputs.values(), row.target) for row in to_rows(table, **choice)]


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for title, lines in sheets.items():
        sheet = book.create_sheet(title)
        for line in lines:
            sheet.append(line)
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'input,target\n"Two, or three?",007\nZoë; who?,None\n'),
        ("a.csv", '\ufeffInput ; TARGET\r\nTwo, or three?;007\r\n;\r\n"Zoë; who?";None'),
        ("a.csv", 'Quiz, final\n\ninput,target,,\n"Two, or three?",007,,\nZoë; who?,None,,\n'),
        ("a.csv", 'Quiz\n,input,target\n0,"Two, or three?",007\n1,Zoë; who?,None\n'),
        ("a.csv", "sep=|\nquestion|answer\nTwo, or three?|007\nquestion|answer\nZoë; who?|None\n"),
        ("a.tsv", "target\tinput\r007\tTwo, or three?\rNone\tZoë; who?\r"),
        ("a.json", json.dumps(RECORDS)),
        ("a.json", json.dumps({"canary": "x", "examples": RECORDS})),
        ("a.json", json.dumps({"metadata": {"count": 2}, "examples": {"1": RECORDS[0], "2": RECORDS[1]}})),
        ("a.json", json.dumps({"input": [text for text, _ in PAIRS], "target": ["007", "None"]})),
        ("a.json", json.dumps({"input": {"0": PAIRS[0][0], "1": PAIRS[1][0]}, "target": {"0": "007", "1": "None"}})),
        ("a.json", json.dumps({"columns": ["input", "target"], "data": PAIRS})),
        ("a.jsonl", "\n\n".join(map(json.dumps, RECORDS))),
        ("a.jsonl.gz", gzip.compress("\n".join(map(json.dumps, RECORDS)).encode(), mtime=0)),
        ("a.xlsx", workbook(notes=[["Made in May"]], rows=[["Quiz"], [], ["Input", "Target"], *PAIRS])),
    ],
    ids=lambda value: value if isinstance(value, str) and value.startswith("a.") else "",
)
def test_every_way_of_saving_gives_the_same_rows(name, content):
    assert pairs(name, content) == PAIRS


def test_a_quotation_mark_in_a_tab_separated_cell_is_text():
    content = 'text\tlabel\n"Great" it is not\tbad\n"Unclosed\tgood\n'
    assert pairs("a.tsv", content) == [('"Great" it is not', "bad"), ('"Unclosed', "good")]


def test_a_label_that_is_a_usual_column_name_does_not_make_its_row_the_header():
    content = 'Nachricht,Art\n"Two\nlines",praise\n\nWhere is it?,question\n'
    assert pairs("a.csv", content, target="Art") == [("Two\nlines", "praise"), ("Where is it?", "question")]


def test_spreadsheet_numbers_read_as_they_are_shown():
    assert pairs("a.xlsx", workbook(rows=[["input", "target"], [3, 0.1 + 0.2]])) == [("3", "0.3")]


@pytest.mark.parametrize(
    "content",
    [
        '[{"question": "Capital?", "answers": ["Bern", "Berne"]}]',
        'question,answers\nCapital?,"[""Bern"", ""Berne""]"',
        "question,answer 1,answer 2,answer 3\nCapital?,Bern,Berne,",
    ],
)
def test_a_row_may_have_several_right_answers(content):
    assert pairs("a.txt", content) == [("Capital?", ["Bern", "Berne"])]


def test_only_input_columns_reach_a_row():
    table = read_table("a.csv", b"id,Context,Question,hint,label\n1,c,q,h,yes")
    assert to_rows(table)[0].inputs == {"Context": "c", "Question": "q"}
    assert to_rows(table, wanted=["question", "hint", "label"])[0].inputs == {
        "Context": "c",
        "question": "q",
        "hint": "h",
    }
    assert to_rows(table, "HINT", "")[0].target is None


@pytest.mark.parametrize(
    ("name", "content", "choice", "message"),
    [
        ("a.csv", "id,answer\n1,2", {}, "--input"),
        ("a.csv", "left,right\n1,2", {}, "--input"),
        ("a.csv", "text,question,label\n1,2,3", {}, "'text', 'question'.*--input"),
        ("a.csv", "text,answer,label\n1,2,3", {}, "'answer', 'label'.*--target"),
        ("a.csv", "text,label\n1,2", {"target": "gold"}, "no column 'gold'"),
        ("a.csv", "text,label\n1,2", {"inputs": "label", "target": "label"}, "both an input and the target"),
        ("a.csv", "text,text,label\n1,2,3", {}, "two columns are named 'text'"),
        ("a.csv", "text,label\na,b\nwell, no,c\nd,e", {}, "line 3 has 3 cells"),
        ("a.csv", "text,label\nwell, no,c\nwell, yes,c", {}, "line 2 has 3 cells"),
        ("a.csv", 'text,label\na,b\n"open,c\nd,e', {}, "line 3: a quoted cell"),
        ("a.csv", "text,label\n\na,b\nTotal,", {}, "line 4.*'label' is empty"),
        ("a.xlsx", workbook(a=[["Quiz"], [], ["text", "label"], ["a", "b"], ["c"]]), {}, "row 5.*'label' is empty"),
        ("a.csv", "text,label\n", {}, "no rows"),
        ("a.csv", "text,label\ncafé,b".encode("cp1252"), {}, "line 2: not UTF-8"),
        ("a.jsonl", '{"input": "a"}\n{"input": }', {}, "line 2, column 11"),
        ("a.json", '[{"input": "a", "input": "b"}]', {}, "'input' twice"),
        ("a.json", '[{"input": "\\ud800"}]', {}, "half of a character"),
        ("a.json", json.dumps({"train": RECORDS, "test": RECORDS}), {}, "each of train, test"),
        ("a.xlsx", b"PK\x03\x04", {}, "not a readable"),
        ("a.xlsx", workbook(a=[["text"], ["x"]], b=[["text"], ["y"]]), {}, "sheets a, b"),
        ("a.gz", b"\x1f\x8b\x08", {}, "damaged"),
        ("a.json", "[" * 100_000, {}, "nested"),
        ("a.json", '[{"input": ' + "[" * 60 + "]" * 60 + "}]", {}, "nested"),
        ("a.csv", "text\n" + "x\n" * (MAX_ROWS + 1), {}, "more than 100,000 rows"),
        ("a.gz", gzip.compress(bytes(2**20)) * (MAX_BYTES // 2**20 + 1), {}, "more than 100 MB"),
    ],
    ids=lambda _: "",
)
def test_a_faulty_or_ambiguous_file_is_refused_with_the_cause(name, content, choice, message):
    with pytest.raises(InputError, match=message):
        pairs(name, content, **choice)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv"):
        read_rows(tmp_path / "absent.csv")


CELL = st.text('ab ,;|\t"\né{}', min_size=1).map(str.strip).filter(bool)


@given(st.lists(st.tuples(CELL, CELL), min_size=1, max_size=6), st.sampled_from(",;\t|"))
def test_whatever_a_csv_writer_writes_is_read_back(rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("input", "target"), *rows])
    assert pairs("a.csv", text.getvalue(), inputs="input") == rows


PIECES = ["input", "target", "a", "1", ",", ";", "\t", "\n", "\r", '"', "[", "]", "{", "}", ":", '"input":', "null"]


@given(st.lists(st.sampled_from(PIECES), max_size=25), st.sampled_from(["a.csv", "a.json", "a.tsv"]))
def test_any_text_gives_rows_with_inputs_or_an_input_error(pieces, name):
    try:
        rows = to_rows(read_table(name, "".join(pieces).encode()))
    except InputError as error:
        assert name in str(error)
    else:
        assert rows and all(any(row.inputs.values()) for row in rows)


def test_a_stray_cell_in_a_far_corner_is_refused_before_the_sheet_is_laid_out():
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["ZZ20000"] = "text", "x"
    book.save(content)
    with pytest.raises(InputError, match="20,000 rows and 702 columns"):
        read_table("a.xlsx", content.getvalue())
