"""The metric `code`: the output is Python that passes the row's tests in the sandbox."""

import hashlib
import math
import re
import textwrap
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from mapro_core.data.rows import Row
from mapro_core.errors import InputError
from mapro_core.execution.metrics.verdict import Metric, Verdict, against_target, answers, check_targets, quoted
from mapro_core.execution.programs import fault, python_blocks
from mapro_core.execution.sandbox.program import PACKAGES, SECONDS, Program
from mapro_core.execution.sandbox.run import run, sandbox_name
from mapro_core.models.thinking import split_thinking

PASSED = Verdict(1.0, "The program passes every test.")

_RUNS_SOMETHING = re.compile(r"^(?:(?:assert|for|while|with|try)\b|[\w.]+\()", re.MULTILINE)
_IMPORTS_A_PACKAGE = re.compile(rf"^(?:import|from) (?:{'|'.join(PACKAGES)})\b", re.MULTILINE)
_READS_INPUT = r"\binput\b|\bstdin\b|\bopen\(0"
_MAIN_GUARD = re.compile(r"""^if __name__ *== *["']__main__["'] *:""", re.MULTILINE)


class Tests(BaseModel):
    """The three kinds of test that a target can hold.

    `tests` is Python that runs after the program, and `prelude` before it. Or `cases` is JSON, a list of arguments
    on which the function `entry_point` must agree with that of `reference`, typed as in `examples`. Or the program
    must print each of `stdout` given the same entry of `stdin`.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    tests: str = ""
    prelude: str = ""
    entry_point: str = ""
    reference: str = ""
    cases: str = ""
    examples: str = ""
    tolerance: float = 0
    stdin: tuple[str, ...] = ()
    stdout: tuple[str, ...] = ()


def code_metric(rows: Sequence[Row]) -> Metric:
    check_targets("code", rows, tests_of, "tests as each target", "Write them as lines that start with assert.")
    _check_sandbox_suits(rows)
    return against_target("code", Code())


def tests_of(target: Any) -> Tests | None:
    """None if the target tests nothing, as with a test function that is never called: any program would pass it."""
    try:
        tests = Tests.model_validate(target) if isinstance(target, Mapping) else Tests(tests="\n".join(answers(target)))
    except ValidationError:
        return None
    asserts = "assert" in tests.tests and _RUNS_SOMETHING.search(tests.tests)
    compares = tests.reference and tests.cases and tests.entry_point.isidentifier()
    has_streams = 0 < len(tests.stdin) == len(tests.stdout)
    return tests if asserts or compares or has_streams else None


def _check_sandbox_suits(rows: Sequence[Row]) -> None:
    """Refuse rows of which not one could be scored on this machine."""
    all_tests = (tests_of(row.target) for row in rows)
    all_need_a_package = all(tests and _IMPORTS_A_PACKAGE.search(tests.tests) for tests in all_tests)
    if rows and all_need_a_package and sandbox_name() != "bubblewrap":
        raise InputError(
            "The rows' tests import a package such as numpy, which the portable sandbox lacks. "
            "Use Linux with bubblewrap installed, or tests in plain Python."
        )


class Code:
    """Remembers its verdicts, since a search meets the same program on the same row many times."""

    def __init__(self, seconds: float = SECONDS) -> None:
        self._seconds = seconds
        self._verdicts: dict[bytes, Verdict] = {}

    def __call__(self, output: str, target: Any) -> Verdict:
        tests = tests_of(target)
        if tests is None:
            return Verdict(None, "The row has no tests.")
        source = _source(split_thinking(output)[1], tests)
        key = hashlib.blake2b(ascii((source, tests)).encode("ascii"), digest_size=16).digest()
        if key not in self._verdicts:
            self._verdicts[key] = self._on_streams(source, tests) if tests.stdin else self._on_function(source, tests)
        return self._verdicts[key]

    def _on_function(self, source: str, tests: Tests) -> Verdict:
        source = _MAIN_GUARD.sub("if False:", source)
        is_body = tests.prelude and source.lstrip("\n").startswith((" ", "\t"))
        program = (f"{tests.prelude}\n{source}",) if is_body else (tests.prelude, source)
        # The reference runs on the same clock as the program, so it brings its own share of time.
        seconds = self._seconds * (2 if tests.reference else 1)
        outcome = run(Program((*program, *_test_parts(tests)), seconds=seconds))
        return PASSED if outcome.status == "finished" else _failed(fault(outcome))

    def _on_streams(self, source: str, tests: Tests) -> Verdict:
        for given, expected in zip(tests.stdin, tests.stdout, strict=True):
            outcome = run(Program((source,), given, self._seconds))
            if outcome.status in ("failed", "timeout"):
                return _failed(f"{fault(outcome)} on the input {quoted(given)}")
            said, right = outcome.printed.split(), expected.split()
            if len(said) != len(right) or not all(map(_same_word, said, right)):
                return _failed(f"prints {quoted(outcome.printed)} for {quoted(given)}, but {quoted(expected)} is right")
        return PASSED


def _source(output: str, tests: Tests) -> str:
    """The last block that looks like a solution, since a reply often ends with an example of its use."""
    blocks = python_blocks(output) or [output]
    sign_of_solution = _READS_INPUT if tests.stdin else rf"\bdef {re.escape(tests.entry_point)}"
    solutions = [block for block in blocks if re.search(sign_of_solution, block)]
    source = (solutions or blocks)[-1]
    defines_the_function = solutions and tests.entry_point
    if tests.prelude and not defines_the_function:
        return source  # It may be the indented body of the prelude's function.
    return textwrap.dedent(source)


def _test_parts(tests: Tests) -> tuple[str, ...]:
    if not tests.reference:
        return (tests.tests,)
    harness = files(__package__).joinpath("against_reference.txt").read_text(encoding="utf-8")
    given = (tests.entry_point, tests.reference, tests.cases, tests.examples, str(tests.tolerance))
    return harness, f"_given = {given!r}\n_compare({tests.entry_point}, *_given)", tests.tests


def _same_word(said: str, right: str) -> bool:
    """As a contest's checker does: letter case is free, and decimals need only be close."""
    if said.casefold() == right.casefold():
        return True
    try:
        return "." in right and math.isclose(float(said), float(right), rel_tol=1e-6, abs_tol=1e-6)
    except ValueError:
        return False


def _failed(what: str) -> Verdict:
    advice = "; it must be valid Python in one fenced block" if re.match(r"failed with (Syntax|Indent)", what) else ""
    return Verdict(0.0, f"The program {what}{advice}.")
