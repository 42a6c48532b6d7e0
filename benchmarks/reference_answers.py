"""Score public benchmarks' reference answers, and answers that are wrong, loop forever or exit early.

Usage: python -m benchmarks.reference_answers FOLDER [--only WORD] [--portable]

Every data file under FOLDER is read, and its metric is chosen by the name of its first folder.
"""

import argparse
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mapro_core.data.columns.to_rows import to_rows
from mapro_core.data.read import read_file
from mapro_core.data.rows import Row
from mapro_core.data.table import Record
from mapro_core.errors import InputError
from mapro_core.execution.metrics.catalog import make_metric
from mapro_core.execution.metrics.verdict import Metric, Verdict, answers
from mapro_core.execution.sandbox import bubblewrap
from mapro_core.models.calls import UnansweredError

METRICS = {
    "banking77": "label",
    "bbh": "exact",
    "codecontests": "code",
    "gsm8k": "number",
    "humaneval": "code",
    "instruction_induction": "exact",
    "math500": "math",
    "mbpp": "code",
    "mbpp_plus": "code",
    "squad_xquad_en": "f1",
    "svamp": "number",
    "webquestions": "f1",
}
LOOPING_ROWS = 2
EXITING_ROWS = 20


def reference(metric: str, record: Record, row: Row) -> str:
    if metric == "math":
        return str(record["solution"])
    if metric == "code":
        return record.get("canonical_solution") or record.get("code") or lookup_program(row)
    answer = answers(row.target)[-1]
    return f"It took 2 steps. The answer is {answer}." if metric in ("number", "label") else answer


def lookup_program(row: Row) -> str:
    """For a contest file with no solutions. It checks how tests are fed and compared, and nothing else."""
    printed = {given.strip(): out for given, out in zip(row.target["stdin"], row.target["stdout"], strict=True)}
    return f"import sys\nprint({printed!r}[sys.stdin.read().strip()])"


def wrong(metric: str, record: Record, row: Row, rows: Sequence[Row]) -> str:
    answer = answers(row.target)[0]
    if metric == "code":
        name = record.get("entry_point")
        return f"def {name}(*arguments):\n    return 'wrong'" if name else "print('wrong')"
    if metric == "number":
        return f"The answer is 1{answer.lstrip('-')}."
    if metric == "math":
        return r"The answer is $\boxed{918273}$."
    return next(str(other.target) for other in rows if other.target != row.target) if metric == "label" else "qzx"


def grade(metric: Metric, rows: Sequence[Row], outputs: Sequence[str]) -> list[Verdict]:
    def one(row: Row, output: str) -> Verdict:
        try:
            return metric(row, output)
        except UnansweredError as error:
            return Verdict(None, str(error))

    with ThreadPoolExecutor(4 if metric.name == "code" else 1) as threads:
        return list(threads.map(one, rows, outputs))


def check(path: Path, name: str) -> None:
    table = read_file(path)
    rows = to_rows(table)
    metric = make_metric(name, rows)
    pairs = list(zip(table.records, rows, strict=True))
    start = time.perf_counter()
    verdicts = grade(metric, rows, [reference(name, record, row) for record, row in pairs])
    seconds = time.perf_counter() - start
    bad = [(row, wrong(name, record, row, rows)) for record, row in pairs]
    if name == "code":
        bad += [(row, "while True:\n    pass") for row in rows[:LOOPING_ROWS]]
        for leave in ("import sys\nsys.exit(0)", "import os\nos._exit(0)"):
            bad += [(row, leave) for row in rows[:EXITING_ROWS]]
    bad_verdicts = grade(metric, *zip(*bad, strict=True))
    print(
        f"{path.parent.name}/{path.name} ({name}): {sum(verdict.score == 1 for verdict in verdicts)} of {len(rows)} "
        f"references pass in {seconds:.1f} s, {sum(verdict.score is None for verdict in verdicts)} unscored; "
        f"{sum(verdict.score == 0 for verdict in bad_verdicts)} of {len(bad)} bad answers score 0",
        flush=True,
    )
    for number, ((record, _), verdict) in enumerate(zip(pairs, verdicts, strict=True), 1):
        if verdict.score != 1:
            print(f"  {record.get('task_id', f'row {number}')}: {verdict.feedback[:200]}")
    for (row, output), verdict in zip(bad, bad_verdicts, strict=True):
        if verdict.score:
            print(f"  {output!r} scores {verdict.score:g} on {str(row.inputs)[:100]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", help="only files whose path holds this word")
    parser.add_argument("--portable", action="store_true", help="use pydantic-monty even where bubblewrap works")
    options = parser.parse_args()
    if options.portable:
        bubblewrap.works = lambda: False
    for folder, metric in METRICS.items():
        for path in sorted((options.folder / folder).rglob("*.*")):
            if options.only in path.as_posix() and path.name != "categories.json":
                try:
                    check(path, metric)
                except InputError as error:
                    print(f"{path.name}: {error}", file=sys.stderr)


if __name__ == "__main__":
    main()
