"""The process in which the metric `math` compares answers with math-verify.

It reads a line of JSON with an answer and the right answers, and writes one with whether they are equal and what it
took the answer to be.
"""

import cmath
import json
import logging
import sys
from typing import Any

import math_verify

MEMORY_BYTES = 2**31
TINY = 1e-4  # math-verify rounds to six decimals, so below this it takes unequal numbers for equal.

# The last box is the answer, even if a sentence with "answer" and another number follows it.
_EXTRACTION = [math_verify.LatexExtractionConfig(boxed_match_priority=0), math_verify.ExprExtractionConfig()]


def serve() -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, resource.getrlimit(resource.RLIMIT_DATA)[1]))
    logging.disable()
    _parse("$1$")  # The first use is slow, and must not count against an answer's time.
    print("ready", flush=True)
    for line in sys.stdin:
        answer, right_answers = json.loads(line)
        said = _parse(answer)
        is_equal = any(_equal(_parse(right), said) for right in right_answers)
        read_as = said[-1] if said and isinstance(said[-1], str) else ""
        print(json.dumps([is_equal, read_as]), flush=True)


def _parse(text: str) -> Any:
    """A list of the expression, if one was found, and its text."""
    return math_verify.parse(text, _EXTRACTION, parsing_timeout=None)


def _equal(right: Any, said: Any) -> bool:
    return math_verify.verify(right, said, timeout_seconds=None) and not _differ_though_tiny(right[0], said[0])


def _differ_though_tiny(right: Any, said: Any) -> bool:
    try:
        sizes = [abs(complex(value.doit().evalf(30))) for value in (right, said)]
        return max(sizes) < TINY and not cmath.isclose(complex(right.doit()), complex(said.doit()), rel_tol=1e-4)
    except (AttributeError, TypeError, OverflowError):
        return False  # It is no plain number.


if __name__ == "__main__":
    serve()
