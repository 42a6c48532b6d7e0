"""The paper's seven benchmarks: how each is read, scored and split (Appendix B.1)."""

import csv
import gzip
import heapq
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from mapro_core.data.columns.to_rows import to_rows
from mapro_core.data.formats.json_yaml import read_json
from mapro_core.data.formats.public_benchmarks import form_of, tasks
from mapro_core.data.rows import Row
from mapro_core.data.splits import split
from mapro_core.data.table import Record, Table
from mapro_core.errors import InputError

FIRST_RECORDS = 500
HUMANEVAL_RECORDS = 100


@dataclass(frozen=True)
class Division:
    """The rows to optimize on, the rows to test on, and whose rule divided them."""

    train: Sequence[Row]
    test: Sequence[Row]
    rule: str


@dataclass(frozen=True)
class Benchmark:
    """`answer_form` is the sentence that tells the agents how to give their answer."""

    metric: str
    answer_form: str
    divide: Callable[[Sequence[Path]], Division]


def records(path: Path) -> Iterator[Record]:
    """Read lazily and with no limit on size: some of these files hold gigabytes, of which a few rows are used."""
    if path.is_dir():
        yield from (json.loads(file.read_bytes()) for file in sorted(path.rglob("*.json")))
        return
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig", newline="") as file:
        if ".csv" in path.suffixes:
            yield from csv.DictReader(file)
        elif ".jsonl" in path.suffixes:
            yield from (json.loads(line) for line in file if line.strip())
        else:
            yield from read_json(path.name, file.read()).records


def rows(path: Path, part: str | None = None) -> Iterator[Row]:
    """`part` picks "train" or "test" from a file that marks its records so, as NewsQA's does."""
    try:
        found = records(path)
        first = next(found)
        form = form_of(first)
        all_records = chain([first], found)
        for task in tasks(form, path.name, all_records) if form else all_records:
            if part is None or task.get("type") == part:
                yield from to_rows(Table(tuple(task), [task], path.name, form and form.inputs, form and form.target))
    except (OSError, ValueError, StopIteration) as error:
        raise InputError(f"Cannot read {path} ({str(error) or 'it is empty'}). Give the file as published.") from error


def by_content(found: Iterable[Row]) -> Division:
    parts = split(list(found))
    return Division(parts.train + parts.validation, parts.test, "ours: a quarter held out by content")


def own_split(paths: Sequence[Path]) -> Division:
    return by_content(row for path in paths for row in rows(path))


def first_hundred(paths: Sequence[Path]) -> Division:
    found = [row for path in paths for row in rows(path)]
    return Division(found[:HUMANEVAL_RECORDS], found[HUMANEVAL_RECORDS:], "the paper's: the first 100, then the rest")


def as_many_as_test(paths: Sequence[Path]) -> Division:
    if len(paths) == 1:
        return own_split(paths)
    test = list(rows(paths[1]))
    train = heapq.nsmallest(len(test), rows(paths[0]), key=lambda row: row.id)
    return Division(train, test, "the paper's: as many training rows as test rows")


def first_records(paths: Sequence[Path]) -> Division:
    if len(paths) == 2:
        sources = rows(paths[0]), rows(paths[1])
    elif "type" in next(records(paths[0]), ()):
        sources = rows(paths[0], "train"), rows(paths[0], "test")
    else:
        return by_content(islice(rows(paths[0]), FIRST_RECORDS))
    train, test = (list(islice(source, FIRST_RECORDS)) for source in sources)
    return Division(train, test, "the paper's: the first 500 of each")


FUNCTION = "End with the complete Python function in one fenced block."
PROGRAM = "End with the complete Python program, which reads standard input, in one fenced block."
PHRASE = 'End with a line that starts with "Answer:" and gives the answer in as few words as possible.'
BENCHMARKS = {
    "humaneval-et": Benchmark("code", FUNCTION, first_hundred),
    "mbpp-plus": Benchmark("code", FUNCTION, own_split),
    "codecontests": Benchmark("code", PROGRAM, as_many_as_test),
    "newsqa": Benchmark("f1", PHRASE, first_records),
    "webquestions": Benchmark("f1", PHRASE, first_records),
    "math": Benchmark("math", r"End with the final answer in \boxed{...}.", as_many_as_test),
    "gsm8k": Benchmark("number", "End with the final answer, as a number.", as_many_as_test),
}
