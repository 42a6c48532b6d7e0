"""The metric `math`: the output's final answer is equivalent to the target.

Algebra on a model's text can take forever, and math-verify can time out only on a main thread. So it runs in a
process of its own, this module as a script, which is killed when it overruns.
"""

import json
import logging
import re
import subprocess
import sys
import threading
import weakref
from typing import Any

from mapro_core.errors import MaproError
from mapro_core.execution.metrics.verdict import RIGHT, Verdict, answers, quoted

SECONDS = 10.0


class Equivalence:
    def __init__(self, seconds: float = SECONDS) -> None:
        self._seconds = seconds
        self._lock = threading.Lock()
        self._worker: subprocess.Popen[str] | None = None

    def __call__(self, output: str, target: Any) -> Verdict:
        right = answers(target)
        with self._lock:
            worker = self._worker = self._worker or self._start()
            assert worker.stdin and worker.stdout
            deadline = threading.Timer(self._seconds, worker.kill)
            deadline.daemon = True
            deadline.start()
            try:
                print(json.dumps([output, right]), file=worker.stdin, flush=True)
                equal, found = json.loads(worker.stdout.readline())
            except (OSError, ValueError):
                self._worker = None
                _end(worker)
                return Verdict(0.0, "The final answer is too large to work out; it should be in its simplest form.")
            finally:
                deadline.cancel()
        if equal:
            return RIGHT
        if not found:
            return Verdict(0.0, r"The output has no final answer that can be read; it should end with one in \boxed{}.")
        return Verdict(0.0, f"The final answer reads as {quoted(found)}, but {quoted(right[0])} is right.")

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
        output, right = json.loads(line)
        bare = output.strip()
        said = parse(_boxed(bare) if bare in right or _is_formula(bare) else output[max(0, output.rfind("\\boxed")) :])
        equal = bare in right or any(
            math_verify.verify(parse(_boxed(gold)), said, timeout_seconds=None) for gold in right
        )
        print(json.dumps([equal, said[-1] if said and isinstance(said[-1], str) else ""]), flush=True)


def _boxed(answer: str) -> str:
    return answer if "\\boxed" in answer else f"\\boxed{{{answer.strip('$')}}}"


def _is_formula(text: str) -> bool:
    """Whether the text is only an answer, with no sentence or dollar signs around it."""
    return not re.search(r"\n|\$|\\boxed|\\[(\[]|(?<![\\\w{])[A-Za-z]{2,}[ :]|####", text)


if __name__ == "__main__":
    _serve()
