"""Model-written records in the form of each public benchmark."""

import json

import pytest

from mapro_core.data.columns.to_rows import to_rows
from mapro_core.data.read import read_table
from mapro_core.errors import InputError
from mapro_core.execution.metrics.catalog import make_metric

STORY = "The tram opened in Graz on Monday ."
HUMANEVAL = {
    "prompt": 'def double(x):\n    """Twice x."""\n',
    "entry_point": "double",
    "canonical_solution": "    return 2 * x\n",
    "test": "def check(candidate):\n    assert candidate(2) == 4\n",
}
MBPP_PLUS = {
    "prompt": '"""\nAppend a zero to a tuple.\nassert pad((1,)) == (1, 0)\n"""',
    "entry_point": "pad",
    "canonical_solution": "def pad(items):\n    return items + (0,)",
    "base_input": [[[1]]],
    "plus_input": [[[]], [[2, 3]]],
    "assertion": "assert pad((1,)) == (1, 0)",
    "atol": 0,
}
QUESTIONS = [{"q": "Where?", "consensus": {"s": 19, "e": 24}}, {"q": "Why?", "consensus": {"noAnswer": True}}]


def rows_of(record):
    return to_rows(read_table("a.jsonl", json.dumps(record).encode()))


@pytest.mark.parametrize(
    ("record", "inputs", "target"),
    [
        ({"question": "Q", "answer": "2*600=1200\n#### 1,200"}, ["Q"], "1,200"),
        ({"problem": "P", "solution": r"So $\boxed{\frac{1}{\{2}}$.", "level": 1}, ["P"], r"\frac{1}{\{2}"),
        ({"problem": "P", "solution": r"$\boxed{3}$", "answer": "3"}, ["P"], "3"),
        ({"storyId": "s", "text": STORY, "type": "train", "questions": QUESTIONS}, [STORY, "Where?"], "Graz"),
        (
            {"story_text": STORY, "question": "Where?", "answer_char_ranges": "16:24|19:24|None|19:24"},
            [STORY, "Where?"],
            ["Graz", "in Graz"],
        ),
        ({"story_text": STORY, "question": "Where?", "answer_token_ranges": "4:5"}, [STORY, "Where?"], ["Graz"]),
        (
            {"paragraphs": [{"context": STORY, "qas": [{"question": "Where?", "answers": [{"text": "Graz"}]}]}]},
            [STORY, "Where?"],
            ["Graz"],
        ),
        ({"context": STORY, "question": "Where?", "answers": {"text": ["Graz"]}}, [STORY, "Where?"], ["Graz"]),
        ({"qId": "1", "qText": "where?", "answers": ["Graz"]}, ["where?"], ["Graz"]),
        (
            {"utterance": "where?", "targetValue": '(list (description Graz) (description "Upper Styria"))'},
            ["where?"],
            ["Graz", "Upper Styria"],
        ),
    ],
)
def test_a_published_record_gives_its_task_and_hides_its_solution(record, inputs, target):
    assert [(list(row.inputs.values()), row.target) for row in rows_of(record)] == [(inputs, target)]


@pytest.mark.parametrize(
    ("record", "right", "wrong"),
    [
        (HUMANEVAL, "    return 2 * x", "    return x"),
        (HUMANEVAL | {"test_case_list": ["assert double(3) == 6"]}, "def double(x): return x + x", "    return x * x"),
        (
            {"task_id": 1, "text": "Halve it.", "code": "", "test_list": ["assert half(4) == 2"]},
            "def half(x): return x / 2",
            "def half(x): return x",
        ),
        (MBPP_PLUS, "def pad(items): return items + (0,)", "def pad(items): return (1, 0)"),
        (
            {
                "description": "Add one.",
                "public_tests": [{"input": "1\n", "output": "2\n"}],
                "generated_tests": {"input": ["5\n"], "output": ["6\n"]},
            },
            "print(int(input()) + 1)",
            "print(2)",
        ),
    ],
)
def test_a_published_coding_task_is_graded_by_all_its_tests(record, right, wrong):
    rows = rows_of(record)
    metric = make_metric("code", rows)
    assert len(rows[0].inputs) == 1
    assert (metric(rows[0], right).score, metric(rows[0], wrong).score) == (1, 0)


def test_a_damaged_record_is_named():
    with pytest.raises(InputError, match="NewsQA, but line 1"):
        rows_of({"storyId": "s", "text": STORY, "questions": 3})
