"""Recognise a public benchmark by its columns, and give each of its tasks an input and a target."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from mapro_core.data.table import Record, Table, check_row_count, columns_of
from mapro_core.errors import InputError


@dataclass(frozen=True)
class Form:
    """`tasks` turns one published record into its tasks, which may be none."""

    name: str
    columns: tuple[str, ...]
    inputs: tuple[str, ...]
    target: str
    tasks: Callable[[Record], Iterable[Record]]
    fits: Callable[[Record], object] = lambda _: True


def as_tasks(table: Table, form: Form) -> Table:
    records: list[Record] = []
    places: list[str] = []
    for index, record in enumerate(table.records):
        for task in _tasks_of(form, record, table.name, table.place(index)):
            records.append(task)
            places.append(table.place(index))
        check_row_count(table.name, len(records))
    return replace(
        table, columns=columns_of(records), records=records, inputs=form.inputs, target=form.target, places=places
    )


def form_of(first: Record) -> Form | None:
    return next((form for form in FORMS if all(column in first for column in form.columns) and form.fits(first)), None)


def tasks(form: Form, name: str, records: Iterable[Record]) -> Iterator[Record]:
    for number, record in enumerate(records, 1):
        yield from _tasks_of(form, record, name, f"row {number}")


def _tasks_of(form: Form, record: Record, name: str, place: str) -> Iterator[Record]:
    try:
        yield from form.tasks(record)
    except (KeyError, IndexError, TypeError, ValueError, AttributeError) as error:
        raise InputError(
            f"{name} has the columns of {form.name}, but {place} is not in that form "
            f"({type(error).__name__}: {str(error)[:80]}). Correct the row, or download the file again."
        ) from error


def _lines(value: Any) -> list[str]:
    """A list of source lines, which a spreadsheet holds as JSON."""
    if not value:
        return []
    return list(json.loads(value) if isinstance(value, str) else value)


def _humaneval(record: Record) -> Iterator[Record]:
    name = record["entry_point"]
    original = [record["test"], f"check({name})"] if "test" in record else []
    tests = "\n".join([*original, *_lines(record.get("test_case_list"))])
    yield {**record, "test": {"prelude": record["prompt"], "entry_point": name, "tests": tests}}


def _mbpp(record: Record) -> Iterator[Record]:
    """The task shows its first test, since nothing else names the function."""
    asserts = _lines(record["test_list"])
    setup = [*_lines(record.get("test_imports")), record.get("test_setup_code") or ""]
    task = f"{record.get('text') or record['prompt']}\n{asserts[0]}"
    tests = [record["test"]] if record.get("test") else asserts
    yield {**record, "prompt": task, "test": {"tests": "\n".join([*setup, *tests])}}


def _mbpp_plus(record: Record) -> Iterator[Record]:
    test = {
        "entry_point": record["entry_point"],
        "reference": record["canonical_solution"],
        "cases": json.dumps([*record["base_input"], *record["plus_input"]]),
        "examples": f"{record['prompt']}\n{record['assertion']}",
        "tolerance": record.get("atol", 0),
    }
    yield {**record, "test": test}


def _contest(record: Record) -> Iterator[Record]:
    cases: list[tuple[str, str]] = []
    for column in ("tests", "public_tests", "private_tests", "generated_tests"):
        tests: Any = record.get(column) or []
        if isinstance(tests, dict):
            cases += zip(tests["input"], tests["output"], strict=True)
        else:
            cases += [(test["input"], test["output"]) for test in tests]
    if cases:
        yield {**record, "tests": {"stdin": [case[0] for case in cases], "stdout": [case[1] for case in cases]}}


def _newsqa(record: Record) -> Iterator[Record]:
    """A question with no agreed answer in the story is left out."""
    for question in record["questions"]:
        if "s" in (span := question.get("consensus", {})):
            answer = record["text"][span["s"] : span["e"]].strip()
            yield {"story": record["text"], "question": question["q"], "answer": answer, "type": record.get("type")}


def _newsqa_table(record: Record) -> Iterator[Record]:
    """Each annotator's span is a right answer, the most often chosen first."""
    if "answer_char_ranges" in record:
        pieces, spans, glue = record["story_text"], record["answer_char_ranges"], ""
    else:
        pieces, spans, glue = record["story_text"].split(" "), record["answer_token_ranges"], " "
    found = Counter(
        glue.join(pieces[int(start) : int(end)]).strip() for start, end in re.findall(r"(?<!-)\b(\d+):(\d+)", spans)
    )
    if (answers := [answer for answer, _ in found.most_common() if answer]) and record["question"]:
        yield {"story": record["story_text"], "question": record["question"], "answer": answers}


def _squad(record: Record) -> Iterator[Record]:
    for paragraph in record["paragraphs"]:
        for question in paragraph["qas"]:
            if answers := list(dict.fromkeys(answer["text"] for answer in question["answers"])):
                yield {"context": paragraph["context"], "question": question["question"], "answers": answers}


def _flat_squad(record: Record) -> Iterator[Record]:
    if answers := record["answers"]["text"]:
        yield {**record, "answers": list(dict.fromkeys(answers))}


def _webquestions(record: Record) -> Iterator[Record]:
    found = re.findall(r'\(description (?:"((?:[^"\\]|\\.)*)"|([^\s()]+))\)', record["targetValue"])
    yield {**record, "targetValue": [re.sub(r"\\(.)", r"\1", phrase) or word for phrase, word in found]}


def _math(record: Record) -> Iterator[Record]:
    yield record if "answer" in record else {**record, "answer": _last_box(record["solution"])}


def _last_box(solution: str) -> str:
    _, *boxes = re.split(r"\\(?:boxed|fbox)\b\s*", solution)
    box = boxes[-1]
    if box.startswith("{"):
        depth = 0
        for sign in re.finditer(r"\\.|[{}]", box):
            depth += {"{": 1, "}": -1}.get(sign[0], 0)
            if depth == 0:
                return box[1 : sign.start()]
    return box.partition("$")[0]


def _gsm8k(record: Record) -> Iterator[Record]:
    yield {**record, "answer": record["answer"].rpartition("####")[2].strip()}


_STORY = ("story", "question")
_PASSAGE = ("context", "question")
FORMS = (
    Form("MBPP-Plus", ("prompt", "entry_point", "plus_input", "assertion"), ("prompt",), "test", _mbpp_plus),
    Form("HumanEval", ("prompt", "entry_point", "test"), ("prompt",), "test", _humaneval),
    Form("HumanEval-ET", ("prompt", "entry_point", "test_case_list"), ("prompt",), "test", _humaneval),
    Form("MBPP", ("task_id", "code", "test_list"), ("prompt",), "test", _mbpp),
    Form("CodeContests", ("description", "public_tests"), ("description",), "tests", _contest),
    Form(
        "CodeContests",
        ("description", "tests"),
        ("description",),
        "tests",
        _contest,
        lambda record: isinstance(record["tests"], dict),
    ),
    Form("NewsQA", ("storyId", "text", "questions"), _STORY, "answer", _newsqa),
    Form("NewsQA", ("story_text", "question", "answer_char_ranges"), _STORY, "answer", _newsqa_table),
    Form("NewsQA", ("story_text", "question", "answer_token_ranges"), _STORY, "answer", _newsqa_table),
    Form("SQuAD", ("paragraphs",), _PASSAGE, "answers", _squad, lambda record: isinstance(record["paragraphs"], list)),
    Form(
        "SQuAD",
        (*_PASSAGE, "answers"),
        _PASSAGE,
        "answers",
        _flat_squad,
        lambda record: isinstance(record["answers"], dict),
    ),
    Form("WebQuestions", ("utterance", "targetValue"), ("utterance",), "targetValue", _webquestions),
    Form(
        "MATH",
        ("problem", "solution"),
        ("problem",),
        "answer",
        _math,
        lambda record: "\\boxed" in str(record["solution"]),
    ),
    Form(
        "GSM8K",
        ("question", "answer"),
        ("question",),
        "answer",
        _gsm8k,
        lambda record: re.search(r"\s#### -?[\d,.]+\s*$", str(record["answer"])),
    ),
)
