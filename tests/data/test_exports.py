"""Files as other tools export them."""

import datetime
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mapro_core.data.read import read_table
from mapro_core.data.table import MAX_ROWS
from mapro_core.errors import InputError
from tests.data.reading import rows_of, seen

LIMA = [({"question": "Capital of Peru?"}, "Lima")]
NESTED = {"inputs": {"question": "Capital of Peru?"}, "outputs": {"answer": "Lima"}}


def parquet(**columns):
    content = io.BytesIO()
    pq.write_table(pa.table(columns), content)
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", [NESTED]),
        ("a.json", json.dumps(NESTED)),
        ("a.csv", "inputs.question,outputs.answer\nCapital of Peru?,Lima"),
        ("a.csv", 'inputs,outputs\n"{""question"": ""Capital of Peru?""}","{""answer"": ""Lima""}"'),
        ("a.csv", "```csv\nquestion,answer\nCapital of Peru?,Lima\n```\n"),
        ("a.json", '```json\n[{"question": "Capital of Peru?", "answer": "Lima"}]\n```'),
        ("a.csv", "question,truth\nCapital of Peru?,Lima"),
        ("a.csv", "question,__expected,__description\nCapital of Peru?,equals: Lima,easy"),
        ("a.yml", "# Quiz\n- question: Capital of Peru?\n  answer: Lima\n"),
        ("a.txt", "- question: Capital of Peru?\n  answer: Lima\n"),
        ("a.yaml", "tests:\n- vars: {question: 'Capital of Peru?'}\n  assert: [{type: equals, value: Lima}]"),
        ("a.txt", "question\tanswer\r\nCapital of Peru?\tLima\r\n".encode("utf-16")),
        ("a.parquet", parquet(question=["Capital of Peru?"], answer=["Lima"], image=[b"\xff"])),
        ("a", parquet(**{column: [cell] for column, cell in NESTED.items()})),
    ],
    ids=lambda _: "",
)
def test_each_tools_file_gives_the_same_row(name, content):
    assert seen(content, name) == LIMA


def test_a_named_encoding_is_used():
    table = read_table("a.csv", "input;target\nUn café à 3 €?;oui".encode("cp1252"), "windows-1252")
    assert table.records == [{"input": "Un café à 3 €?", "target": "oui"}]


def test_yaml_and_parquet_cells_read_as_they_are_shown():
    assert seen("- {input: 1.10, target: no}\n- {input: 2024-03-01, target: {n: 2}}", "a.yaml") == [
        ({"input": "1.10"}, "no"),
        ({"input": "2024-03-01"}, {"n": 2}),
    ]
    assert seen(parquet(input=[datetime.datetime(2024, 3, 1)], target=[2]), "a.parquet") == [
        ({"input": "2024-03-01"}, 2)
    ]


def test_dotted_names_reach_into_objects_and_an_object_target_stays_whole():
    record = {"row": {"q": "Why?", "a": "So."}, "target": {"date": None}}
    assert seen([record], inputs="row.q", target="row.a") == [({"q": "Why?"}, "So.")]
    assert seen([record], inputs="row.q") == [({"q": "Why?"}, {"date": None})]
    assert seen([{"input": {"city": "Lima", "day": 2}}], wanted=["city"]) == [({"city": "Lima", "day": "2"}, None)]


def test_every_promptfoo_variable_is_an_input():
    content = "language,body,__expected\nDutch,Good morning,goedemorgen"
    assert seen(content, "a.csv") == [({"language": "Dutch", "body": "Good morning"}, "goedemorgen")]


@pytest.mark.parametrize(
    ("cells", "targets"),
    [
        ({"choices": ["oak", "pear"]}, ["B", "A"]),
        ({"choices": ["A) oak", "B) pear"]}, ["B", "A"]),
        ({"choices": '["oak", "pear"]'}, [1, 0]),
        ({"choices": ["oak", "pear"]}, [2, 1]),
        ({"choices": {"A": "oak", "B": "pear"}}, ["B", "A"]),
        ({"choices": {"text": ["oak", "pear"], "label": ["A", "B"]}}, ["B", "A"]),
        ({"A": "oak", "B": "pear"}, ["B", "A"]),
    ],
)
def test_choices_are_lettered_when_the_target_is_a_letter_or_a_position(cells, targets):
    found = seen([{"question": "Which?", **cells, "answer": target} for target in targets])
    assert found == [({"question": "Which?", "choices": "A. oak\nB. pear"}, letter) for letter in "BA"]


def test_choices_are_not_lettered_when_the_target_is_one_of_them():
    assert seen([{"input": "Least?", "options": [1, 0], "target": 0}]) == [
        ({"input": "Least?", "options": "[1, 0]"}, 0)
    ]


@pytest.mark.parametrize(
    ("column", "good", "bad"),
    [
        ("feedback", "thumbs_up", "thumbs_down"),
        ("note", "fine", "👎"),
        ("userRating", 5, 2),
        ("vote", 1, -1),
        ("is_correct", True, False),
        ("thumbs_down", False, True),
        ("feedback", {"score": 1}, {"score": 0}),
        ("scores", [{"name": "user", "value": 1}], [{"name": "user", "value": 0}]),
        ("feedback", "Great!", "Das war falsch."),
        ("label", True, False),
    ],
)
def test_an_output_marked_bad_is_never_a_target(column, good, bad):
    records = [{"input": "a", "output": "cards", column: good}, {"input": "b", "output": "loans", column: bad}]
    with pytest.raises(InputError, match=f"line 2.*{column}.* marks the output as bad"):
        rows_of(records, target="output")
    assert [row.target for row in rows_of(records, target="")] == [None, None]
    records[1]["correction"] = "fraud"
    assert [row.target for row in rows_of(records, target="output")] == ["cards", "fraud"]


def test_a_rating_says_nothing_against_a_label():
    assert seen([{"text": "Dull.", "rating": 0, "label": "negative"}]) == [({"text": "Dull."}, "negative")]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('input,target\na,"0,375"\nb,"1,125"\nc,1.125', [True, True, True]),
        ("input;target\na;1,125", [True]),
        ('input,target\na,"1,125"', [False]),
        ("input;target\na;1,125\nb;2.5", [False, False]),
        ("input;target\na;1.125", [False]),
    ],
)
def test_the_column_decides_what_a_comma_in_a_number_means(content, expected):
    assert [row.decimal_comma for row in rows_of(content, "a.csv")] == expected


PAIRS = [["wake me", "alarm"], ["is it raining", "weather"]]
MANY = ",".join(["1"] * (MAX_ROWS + 1))


@pytest.mark.parametrize(
    ("name", "content", "choice", "message"),
    [
        ("a.csv", "body,__expected\nHi,icontains:hoi", {}, "line 2.*assertion 'icontains:hoi' is not a right answer"),
        ("a.csv", "body,__expected\nHi,is-json", {}, "assertion 'is-json'"),
        ("a.json", json.dumps({"train": PAIRS, "test": PAIRS[:1]}), {"inputs": "train"}, "each of train, test"),
        ("a.json", json.dumps({"old": PAIRS, "new": PAIRS}), {"inputs": "old"}, "each of old, new"),
        ("a.json", '{"input": ["a", "b"], "target": ["c"]}', {}, "'input' has 2, 'target' has 1"),
        ("a.json", f'{{"input": ["a"], "target": [{MANY}]}}', {}, "more than 100,000 rows"),
        ("a.yaml", "agents:\n  a: Sort it.", {}, "holds no rows"),
        ("a.yaml", "- input: a\n  target: b\n\n- input: c\n  target:", {}, "line 4.*'target' is empty"),
        ("a.jsonl", '{"input": "a"}\n{"input": "b}\n{"input": "c"}', {}, "line 2: not valid JSON"),
        ("a.txt", "Where is my card?\nWhy a fee?", {}, "line 1.*not the name of a column"),
        ("a.csv", "<?xml version='1.0'?>\n<rows><input>a</input></rows>", {}, "XML"),
        ("a.txt", "| input | target |\n|---|---|\n| a | b |", {}, "Markdown"),
        ("a.toml", "[[rows]]\ninput = 'a'", {}, "not read"),
        ("a.csv", b"%PDF-1.7", {}, "not read"),
        ("a.csv", "input\na".encode("utf-16-le"), {}, "--encoding utf-16"),
        ("a.parquet", "input,target\na,b", {}, "not a readable Parquet"),
        ("a.parquet", parquet(input=["a"] * (MAX_ROWS + 1)), {}, "more than 100,000 rows"),
        ("a.jsonl", [{"row": {"q": "a", "a": "b"}}], {"inputs": "row", "target": "row.a"}, "must not see"),
        ("a.jsonl", [{"inputs": {"q": "a", "expected": "b"}}], {}, "'inputs.expected' may hold the right answer"),
        ("a.jsonl", [{"item": {"text": "a", "correct_label": "b"}}], {}, "'item.correct_label' may hold"),
        ("a.jsonl", [{"input": {"q": "a", "answer": "b"}, "target": "b"}], {}, "'input.answer' is the right answer"),
        ("a.jsonl", [{"text": n, "context": n + 1, "label": n + 1} for n in range(3)], {}, "right answer in every"),
        ("a.jsonl", [{"prompt": "a", "chosen": "b", "rejected": "c"}], {"target": "rejected"}, "bad outputs"),
        ("a.jsonl", [{"input": "a", "choices": ["x", "y", "z"], "answer": 1}], {}, "0 or 1"),
    ],
    ids=lambda _: "",
)
def test_what_would_be_misread_is_refused_with_the_cause(name, content, choice, message):
    with pytest.raises(InputError, match=message):
        rows_of(content, name, **choice)


NAMES = st.sampled_from(
    ["input", "inputs", "outputs", "target", "messages", "role", "content", "choices", "vars", "assert", "history"]
)
VALUES = st.recursive(
    st.sampled_from(["user", "assistant", "A", "", 0, 1, None, "[{", {"role": "user", "content": "a"}]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=8,
)


@given(st.lists(st.dictionaries(NAMES, VALUES, max_size=3), min_size=1, max_size=2), st.sampled_from(["json", "yaml"]))
def test_any_document_gives_rows_with_inputs_or_an_input_error(records, suffix):
    try:
        rows = rows_of(json.dumps(records), f"a.{suffix}")
    except InputError as error:
        assert f"a.{suffix}" in str(error)
    else:
        assert all(any(row.inputs.values()) for row in rows)
