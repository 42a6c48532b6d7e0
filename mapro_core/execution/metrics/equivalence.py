"""The metric `math`: the output's final answer is equivalent to the target.

Algebra on a model's text can take forever, and math-verify can time out only on a main thread. So it runs in a
process of its own, this module as a script, which is killed when it overruns.
"""

import cmath
import json
import logging
import re
import subprocess
import sys
import threading
import weakref
from typing import Any

from mapro_core.errors import MaproError
from mapro_core.execution.metrics.answer import committed, first_clause, phrasings
from mapro_core.execution.metrics.numerals import SCALES
from mapro_core.execution.metrics.prose import bare, is_negated
from mapro_core.execution.metrics.verdict import Verdict, answers, quoted, right

SECONDS = 10.0
TINY = 1e-4  # math-verify rounds to six decimals, so below this it takes unequal numbers for equal.

_HAS_DELIMITERS = re.compile(r"\$|\\[(\[]")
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


class Equivalence:
    def __init__(self, seconds: float = SECONDS) -> None:
        self._seconds = seconds
        self._lock = threading.Lock()
        self._worker: subprocess.Popen[str] | None = None

    def __call__(self, output: str, target: Any) -> Verdict:
        wanted = answers(target)
        answer = _answer_in(output)
        with self._lock:
            worker = self._worker = self._worker or self._start()
            assert worker.stdin and worker.stdout
            deadline = threading.Timer(self._seconds, worker.kill)
            deadline.daemon = True
            deadline.start()
            try:
                print(
                    json.dumps([_as_latex(answer), [_as_latex(gold) for gold in wanted]]), file=worker.stdin, flush=True
                )
                equal, found = json.loads(worker.stdout.readline())
            except (OSError, ValueError):
                self._worker = None
                _end(worker)
                return Verdict(0.0, "The final answer is too large to work out; it should be in its simplest form.")
            finally:
                deadline.cancel()
        if equal:
            return right(found or answer)
        if not found:
            return Verdict(0.0, r"The output has no final answer that can be read; it should end with one in \boxed{}.")
        return Verdict(0.0, f"The final answer reads as {quoted(found)}, but {quoted(wanted[0])} is right.", found)

    def _start(self) -> subprocess.Popen[str]:
        worker = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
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
    text = _as_latex(bare(first_clause(answer.text) if answer.is_marked else phrasings(output)[0]).replace("**", ""))
    if _HAS_DELIMITERS.search(text) and not re.search(r"\$\d[\d,.]*(?: |$)[^$]*\Z", text):  # Not a price.
        return text
    if _is_formula(text):
        return text
    written = [found for found in _FORMULA.finditer(text) if re.search(r"[\d\\]", found[0])]
    formulas = [found[0].strip(" ,") for found in written if not is_negated(text, *found.span())]
    if not formulas:
        return "" if written else text
    solutions = re.split(r",? (?:and|or) ", formulas[-1])
    return ", ".join(solution.rpartition("=")[2] for solution in solutions) if len(solutions) > 1 else solutions[0]


def _as_latex(text: str) -> str:
    """math-verify skips the signs that it does not know, and would read 2√2 as 2."""
    rooted = re.sub(r"(?:√ ?|\bsqrt(?=\())(?:\(([^()]*)\)|([\d.]*\d|[a-z]))", r"\\sqrt{\1\2}", text)
    for power, words in SCALES.items():
        rooted = re.sub(rf"(?<=\d) ?(?:{words})\b", rf" \\times 10^{{{power}}}", rooted)
    return re.sub(" +", " ", rooted.translate(_SIGNS))


def _end(worker: subprocess.Popen[str]) -> None:
    if worker.returncode is None:
        worker.kill()
        worker.communicate()


def _serve() -> None:
    import math_verify

    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (2**31, resource.getrlimit(resource.RLIMIT_DATA)[1]))
    logging.disable()
    # The last box is the answer, even if a sentence with "answer" and another number follows it.
    reading = [math_verify.LatexExtractionConfig(boxed_match_priority=0), math_verify.ExprExtractionConfig()]

    def parse(text: str) -> Any:
        return math_verify.parse(text, reading, parsing_timeout=None)

    parse("$1$")
    print("ready", flush=True)
    for line in sys.stdin:
        answer, wanted = json.loads(line)
        said = parse(_boxed(answer) if _is_formula(answer) else answer)
        golds = (parse(_boxed(gold)) for gold in wanted)
        equal = answer in wanted or any(
            math_verify.verify(gold, said, timeout_seconds=None) and not _differ_though_tiny(gold[0], said[0])
            for gold in golds
        )
        print(json.dumps([equal, said[-1] if said and isinstance(said[-1], str) else ""]), flush=True)


def _differ_though_tiny(gold: Any, said: Any) -> bool:
    try:
        sizes = [abs(complex(value.doit().evalf(30))) for value in (gold, said)]
        return max(sizes) < TINY and not cmath.isclose(complex(gold.doit()), complex(said.doit()), rel_tol=1e-4)
    except (AttributeError, TypeError, OverflowError):
        return False  # It is no plain number.


def _boxed(answer: str) -> str:
    return answer if "\\boxed" in answer else f"\\boxed{{{answer.strip('$')}}}"


def _is_formula(text: str) -> bool:
    """Whether the text is only an answer, with no sentence or dollar signs around it."""
    return not re.search(r"\n|\$|\\boxed|\\[(\[]|(?<![\\\w{])[A-Za-z]{2,}[ :]|\d [A-Za-z]{3,}|####", text)


if __name__ == "__main__":
    _serve()
