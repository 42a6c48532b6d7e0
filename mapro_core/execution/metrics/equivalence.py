"""The metric `math`: the output's final answer is equivalent to the target.

Algebra on a model's text can take forever, and math-verify can time out only on a main thread. So it runs in a
process of its own, `algebra.py`, which is killed when it overruns.
"""

import json
import re
import subprocess
import sys
import threading
import weakref
from collections.abc import Sequence
from typing import Any

from mapro_core.data.rows import Row
from mapro_core.errors import MaproError
from mapro_core.execution.metrics.answer import committed, phrasings
from mapro_core.execution.metrics.numerals import SCALES
from mapro_core.execution.metrics.prose import bare, is_negated
from mapro_core.execution.metrics.verdict import Metric, Verdict, against_target, answers, check_targets, quoted, right

SECONDS = 10.0
SPARE_CHARACTERS = 500  # by which a formula may be longer than twice the target. Parsing grows far faster than length.

_HAS_DELIMITERS = re.compile(r"\$|\\[(\[]")
_ENDS_WITH_A_PRICE = re.compile(r"\$\d[\d,.]*(?: |$)[^$]*\Z")  # Its dollar sign opens no formula.
_WORDS_OR_DELIMITERS = re.compile(r"\n|\$|\\boxed|\\[(\[]|(?<![\\\w{])[A-Za-z]{2,}[ :]|\d [A-Za-z]{3,}|####")
_ROOT = re.compile(r"(?:√ ?|\bsqrt(?=\())(?:\(([^()]*)\)|([\d.]*\d|[a-z]))")
# A LaTeX command, a lone letter, a digit or a sign. A formula is a run of them.
_TERM = r"(?:\\[a-z]+|(?<![A-Za-z'])[A-Za-z](?![A-Za-z'])|\d|[.,](?=\d)|[-+*/^=<>(){}\[\]%!])"
_FORMULA = re.compile(rf"{_TERM}(?:(?:,? (?:and |or )?)?{_TERM})*+")
_SIGNS = str.maketrans(
    {
        "π": r"\pi ",
        "∞": r"\infty ",
        "\u00d7": r"\times ",
        "÷": "/",
        "\u2212": "-",
        "²": "^{2}",
        "³": "^{3}",
        "±": r"\pm ",
    }
)


def math_metric(rows: Sequence[Row]) -> Metric:
    check_targets("math", rows)
    return against_target("math", Equivalence())


class Equivalence:
    def __init__(self, seconds: float = SECONDS) -> None:
        self._seconds = seconds
        self._lock = threading.Lock()
        self._worker: subprocess.Popen[str] | None = None

    def __call__(self, output: str, target: Any) -> Verdict:
        wanted = answers(target)
        answer = _answer_in(output)
        said, right_answers = _as_latex(answer), [_as_latex(each) for each in wanted]
        compared = self._compare(_boxed(said) if _is_formula(said) else said, list(map(_boxed, right_answers)))
        if compared is None:
            return Verdict(0.0, "The final answer is too large to work out; it should be in its simplest form.")
        is_equal, found = compared
        if is_equal or said in right_answers:
            return right(found or answer)
        if not found:
            return Verdict(0.0, r"The output has no final answer that can be read; it should end with one in \boxed{}.")
        return Verdict(0.0, f"The final answer reads as {quoted(found)}, but {quoted(wanted[0])} is right.", found)

    def _compare(self, answer: str, right_answers: list[str]) -> tuple[bool, str] | None:
        """Whether the answer is right and what it was read as, or None if it is too large to work out."""
        if answer.startswith("\\boxed") and len(answer) > 2 * max(map(len, right_answers)) + SPARE_CHARACTERS:
            return None
        with self._lock:
            worker = self._worker = self._worker or self._start()
            assert worker.stdin and worker.stdout
            deadline = threading.Timer(self._seconds, worker.kill)
            deadline.daemon = True
            deadline.start()
            try:
                print(json.dumps([answer, right_answers]), file=worker.stdin, flush=True)
                is_equal, found = json.loads(worker.stdout.readline())
            except (OSError, ValueError):
                self._worker = None
                _end(worker)
                return None
            finally:
                deadline.cancel()
        return is_equal, found

    def _start(self) -> subprocess.Popen[str]:
        worker = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.algebra"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            encoding="utf-8",
            start_new_session=True,  # Ctrl-C must not kill it halfway, which would read as a wrong answer.
        )
        weakref.finalize(self, _end, worker)
        if not worker.stdout or worker.stdout.readline() != "ready\n":
            raise MaproError("The metric math could not start. Reinstall the package math-verify.")
        return worker


def _answer_in(output: str) -> str:
    """A box is taken whole, since its commas and dots are the mathematics' own."""
    answer = committed(output)
    if answer.is_marked and "\\boxed" in output:
        return f"\\boxed{{{_as_latex(answer.text)}}}"
    text = _as_latex(bare(phrasings(answer)[0]).replace("**", ""))
    is_delimited = _HAS_DELIMITERS.search(text) and not _ENDS_WITH_A_PRICE.search(text)
    return text if is_delimited or _is_formula(text) else _last_formula(text)


def _last_formula(text: str) -> str:
    """The last one that is not denied, with "x = 1 or x = 2" as "1, 2". A text that holds none stays as it is."""
    written = [found for found in _FORMULA.finditer(text) if re.search(r"[\d\\]", found[0])]
    formulas = [found[0].strip(" ,") for found in written if not is_negated(text, *found.span())]
    if not formulas:
        return "" if written else text
    solutions = re.split(r",? (?:and|or) ", formulas[-1])
    return ", ".join(solution.rpartition("=")[2] for solution in solutions) if len(solutions) > 1 else solutions[0]


def _as_latex(text: str) -> str:
    """math-verify skips the signs that it does not know, and would read 2√2 as 2."""
    text = _ROOT.sub(r"\\sqrt{\1\2}", text)
    for power, words in SCALES.items():
        text = re.sub(rf"(?<=\d) ?(?:{words})\b", rf" \\times 10^{{{power}}}", text)
    return re.sub(" +", " ", text.translate(_SIGNS))


def _end(worker: subprocess.Popen[str]) -> None:
    if worker.returncode is None:
        worker.kill()
        worker.communicate()


def _boxed(answer: str) -> str:
    return answer if "\\boxed" in answer else f"\\boxed{{{answer.strip('$')}}}"


def _is_formula(text: str) -> bool:
    """Whether the text is only an answer, with no sentence or dollar signs around it."""
    return not _WORDS_OR_DELIMITERS.search(text)
