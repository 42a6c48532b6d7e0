"""Logs with marks and complaints, and files that would give the answer away or lose a part of the task."""

import io

import openpyxl
import pytest

from mapro_core.data.columns.unused import notes_on
from mapro_core.data.export.json_lines import as_json_lines
from mapro_core.data.identity import unseen
from mapro_core.data.read import read_table
from mapro_core.data.rows import make_row
from mapro_core.data.splits import split
from mapro_core.errors import InputError
from tests.data.reading import chat, rows_of, seen

KNOWN_MARKS = [
    *("score,5/5,1/5", "score,90%,10%", "stars,5 stars,1 star", "correct,✓,✗", "correct,ja,nein", "status,ok,error"),
    *("evaluation,correct,incorrect", "human_review,good,bad", "qa_result,PASS,FAIL", "is_valid,true,false"),
    "checked,pass,\uff26\uff21\uff29\uff2c",
    *("reward,1,-1", "hallucination,false,true", "verdict,pass,fail", "label,1,0", "rating,1,1", "score,9e-1,1E-1"),
]


def log(marks):
    column, good, bad = marks.split(",")
    return f"input,output,{column}\na,right,{good}\nb,wrong,{bad}"


@pytest.mark.parametrize("marks", KNOWN_MARKS)
def test_a_bad_output_is_no_target_even_if_its_column_is_named(marks):
    with pytest.raises(InputError, match="marks the output as bad"):
        rows_of(log(marks), "a.csv", target="output")


@pytest.mark.parametrize("marks", ["x,0.93,0.11", "problem_seen,,Timeout", "difficulty,easy,hard"])
def test_a_models_output_is_not_the_target_unasked_beside_what_may_be_a_mark(marks):
    column, good, bad = marks.split(",")
    with pytest.raises(InputError, match=f"{column}.* may mark some of it as bad.*--target 'output'"):
        rows_of(log(marks), "a.csv")
    with pytest.raises(InputError, match="may mark some of it as bad"):
        rows_of([{"messages": chat("a", "b"), column: cell} for cell in (good, bad)])
    assert [row.target for row in rows_of(log(marks), "a.csv", target="output")] == ["right", "wrong"]


UNCLEAR_MARKS = [
    *("grade,A,F", "qa_grade,,F", "Urteil,gut,schlecht", "評価,良,悪", "human_review,approved,needs work"),
    *("checked,pass,so-so", "hallucination,no,mild", "no_hallucination,,false", "score,1,1", "quality,1.0,1.0"),
    *("teacher,B+,F", "error_message,,Timeout"),
    *("needs_correction,,yes", "correction,no,yes", "evaluation,,It misses the point of the question altogether."),
]


@pytest.mark.parametrize("marks", UNCLEAR_MARKS)
def test_an_output_whose_mark_is_not_understood_is_never_a_target(marks):
    column, good, bad = marks.split(",")
    in_rows = [{"messages": chat(cell + "?", "b"), column: cell} for cell in (good, bad)]
    in_replies = [
        {"messages": [*chat(cell + "?"), {"role": "assistant", "content": "b", column: cell}]} for cell in (good, bad)
    ]
    for content, name, target in (
        (log(marks), "a.csv", "output"),
        (log(marks).replace("output", "answer"), "a.csv", None),
        (in_rows, "a.jsonl", "messages"),
        (in_replies, "a.jsonl", None),
    ):
        with pytest.raises(InputError, match=rf"line \d.*'{column}' is .* may mean that the answer is bad"):
            rows_of(content, name, target=target)
        assert [row.target for row in rows_of(content, name, target="")] == [None, None]
    assert [row.target for row in rows_of(log(marks).replace("output", "target"), "a.csv")] == ["right", "wrong"]


@pytest.mark.parametrize("marks", ["thumbs,up,down", "is_correct,1,0", "grade,,F"])
def test_a_mark_may_be_about_a_target_with_a_name_of_the_users_own(marks):
    with pytest.raises(InputError, match=r"line 3.*may mean that the answer is bad"):
        rows_of(log(marks).replace("output", "summary"), "a.csv", target="summary")


def test_a_products_stars_say_nothing_against_such_a_target():
    assert len(rows_of("text,summary,stars\na,b,5\nc,d,1", "a.csv", target="summary")) == 2


@pytest.mark.parametrize("column", ["correction", "corrected_answer", "humanCorrection"])
def test_a_corrected_output_is_no_target_though_nothing_marks_it(column):
    rows = rows_of(f"input,output,{column}\na,right,\nb,wrong,mended\nc,same,same\nd,fine,n/a", "a.csv")
    assert [(row.target, row.rejected) for row in rows] == [
        ("right", False),
        ("mended", True),
        ("same", False),
        ("fine", False),
    ]


def test_a_yes_or_no_task_may_be_corrected_with_no():
    assert [row.target for row in rows_of("input,output,correction\na,yes,\nb,yes,no", "a.csv")] == ["yes", "no"]


@pytest.mark.parametrize("column", ["edited_at", "edited_by", "last_edited"])
def test_a_record_of_an_edit_is_no_correction(column):
    with pytest.raises(InputError, match="marks the output as bad"):
        rows_of(f"input,output,correct,{column}\na,wrong,false,2025-03-01", "a.csv")


def test_a_reply_is_not_its_own_mark():
    turns = [{"from": "human", "value": "Is 1 > 2?"}, {"from": "gpt", "value": "wrong"}]
    assert rows_of([{"conversations": turns}])[0].target == "wrong"


@pytest.mark.parametrize(
    "header",
    ["input,output,createdAt", "input,output,user_id", "question,answer,difficulty", "question,answer,approved_by"],
)
def test_bookkeeping_and_a_persons_answers_need_no_option(header):
    cells = ("ann", "bo") if header.endswith("_by") else (1, 2)
    assert [row.target for row in rows_of(f"{header}\na,b,{cells[0]}\nc,d,{cells[1]}", "a.csv")] == ["b", "d"]


@pytest.mark.parametrize(
    "content",
    [
        "input,output,rating,comment\na,right,5,Thanks!\nb,wrong,1,Far too curt.",
        "input,output,complaint\na,right,\nb,wrong,Far too curt.",
    ],
)
def test_a_comment_beside_a_bad_mark_is_a_complaint_that_no_agent_sees(content):
    good, bad = rows_of(content, "a.csv")
    assert (good.target, good.complaint, good.rejected) == ("right", "", False)
    assert (bad.texts, bad.target, bad.output, bad.complaint, bad.rejected) == (
        ("b",),
        None,
        "wrong",
        "Far too curt.",
        True,
    )
    assert [row.output for row in rows_of(content, "a.csv", target="")] == ["right", "wrong"]


def test_logged_rows_read_back_as_they_were_written():
    rows = (
        make_row({"input": "a"}, "right", output="right"),
        make_row({"input": "b"}, None, output="wrong", rejected=True, complaint="Too curt."),
        make_row({"input": "c"}, "mended", output="wrong", rejected=True),
        make_row({"input": "d"}, None, output="unmarked"),
    )
    assert rows_of(as_json_lines(rows)) == rows
    assert rows_of(as_json_lines(rows[1::2])) == rows[1::2]


@pytest.mark.parametrize(
    "options",
    [
        [{"text": "oak", "is_correct": True}, {"text": "cat", "is_correct": False}],
        [{"text": "oak", "label": 1}, {"text": "cat", "label": 0}],
        {"A": {"text": "oak", "richtig": True}, "B": {"text": "cat"}},
        {"choices": ["oak", "cat"], "labels": [1, 0]},
        {"oak": 1, "cat": 0},
    ],
)
def test_choices_are_sent_without_their_flags(options):
    [(inputs, _)] = seen([{"question": "Tree?", "options": options, "answer": "A"}])
    assert inputs["options"] == "A. oak\nB. cat"


@pytest.mark.parametrize(
    "record",
    [
        {"inputs": {"question": "Peru?", "ground_truth": "Lima"}, "outputs": {"answer": "It is Lima"}},
        {"question": "Peru?", "context": [{"text": "Lima", "is_correct": True}], "answer": "Lima"},
        {"text": "<s>[INST] Peru? [/INST] Lima</s>", "answer": "Lima"},
        {"text": "### Question: Peru?\n### Answer: Lima.", "answer": "Lima"},
    ],
)
def test_an_input_that_gives_the_answer_away_is_refused(record):
    with pytest.raises(InputError, match="right answer"):
        rows_of([record, record])


def test_a_passage_may_hold_the_answer():
    assert len(rows_of([{"question": "Peru?", "context": "Its capital is Lima.", "answer": "Lima"}] * 2)) == 2


@pytest.mark.parametrize(
    "text", ["It\u2019s late", "It's late.\u200b", "\u201cIt's late!\u201d", "It's la\xadte\u3002"]
)
def test_a_row_is_not_held_out_from_itself_retyped(text):
    others = [make_row({"input": "It's 1.5"}), make_row({"input": "It's 15"})]
    assert unseen([make_row({"input": text}), *others], [make_row({"input": "It's late."})]) == others


@pytest.mark.parametrize("cell", ["['Bern', 'Berne']", "['Bern' 'Berne']"])
def test_a_list_that_pandas_wrote_holds_several_right_answers(cell):
    assert rows_of(f"input;target\na;{cell}", "a.csv")[0].target == ["Bern", "Berne"]


def test_excel_keeps_the_leading_zeros_that_it_shows():
    book, content = openpyxl.Workbook(), io.BytesIO()
    for cells in (["input", "target"], ["a", 501], ["b", 12345], ["c", 501]):
        book.active.append(cells)
    book.active["B2"].number_format, book.active["B3"].number_format = "00000", "000\\-000"
    book.save(content)
    assert [row.target for row in rows_of(content.getvalue(), "a.xlsx")] == ["00501", "012-345", "501"]


@pytest.mark.parametrize("columns", ["subject,body", "text,text_pair", "title,text"])
def test_both_parts_of_a_task_are_inputs(columns):
    assert rows_of(f"{columns},label\na,b,c", "a.csv")[0].texts == ("a", "b")


def test_a_spreadsheets_total_is_no_task():
    table = read_table("a.csv", b'question,answer\nTotal,7\nSum,billing\n1 + 1?,2\nTotal:,"$1,009.00"')
    assert [record["answer"] for record in table.records] == ["7", "billing", "2"]
    assert table.notes == ("a.csv, line 5: this is a total, and is left out.",)


def test_a_column_that_is_left_out_is_named():
    [note] = notes_on(read_table("a.csv", b"id,text,sender,label\n1,a,b,c"))
    assert "agents do not see 'sender'." in note


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "input,target\na,#N/A", "line 2.*#N/A, a spreadsheet's error"),
        ("a.csv", "input,target\na,#REF!", "spreadsheet's error"),
        ("a.csv", "Betreff,body,label\na,b,c", "not clear which column is the input"),
        ("a.txt", "Lost card\nWhy a fee?", "line 1.*not the name of a column"),
    ],
)
def test_what_would_lose_or_spoil_a_row_is_refused(name, content, message):
    with pytest.raises(InputError, match=message):
        rows_of(content, name)


def test_shares_add_up_unless_they_are_a_small_ratio():
    rows = [make_row({"input": str(number)}) for number in range(40)]
    assert split(rows, (2, 1, 1)) == split(rows, (0.5, 0.25, 0.25)) == split(rows)
    for shares in ((80, 25, 25), (0.8, 0.25, 0.25), (50, 25, 5)):
        with pytest.raises(InputError, match="adds up to"):
            split(rows, shares)
