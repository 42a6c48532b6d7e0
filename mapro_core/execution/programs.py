"""Find the Python in an agent's reply, and run it for an agent with `runs_code`."""

import re
import textwrap
from functools import lru_cache

from mapro_core.execution.sandbox.program import Outcome, Program
from mapro_core.execution.sandbox.run import run

MOST_HANDED_ON = 2000
"""The most characters of a program's output that the next agent reads."""

LONGEST_ERROR = 200  # characters

_FENCE = re.compile(r"```[ \t]*+([\w+#-]*+)[^\n`]*+\n(.*?)(?:```[ \t]*$|\Z)", re.DOTALL | re.MULTILINE)


def python_blocks(reply: str) -> list[str]:
    """The fenced blocks marked as Python or, if there are none, those not marked at all."""
    blocks = _FENCE.findall(reply.replace("\r\n", "\n"))
    marked = [code for language, code in blocks if language.lower() in ("python", "python3", "py")]
    return marked or [code for language, code in blocks if not language]


def with_printed(reply: str) -> str:
    """The reply, followed by what its last block of Python prints."""
    blocks = python_blocks(reply)
    return f"{reply}\n\n{_observation(textwrap.dedent(blocks[-1]))}" if blocks else reply


@lru_cache(maxsize=1024)
def _observation(code: str) -> str:
    outcome = run(Program((code,)))
    if outcome.status in ("failed", "timeout"):
        return f"The program {fault(outcome)}."
    printed = outcome.printed.strip()
    if len(printed) > MOST_HANDED_ON:
        printed = f"...{printed[-MOST_HANDED_ON:]}"
    return f"The program printed:\n{printed}" if printed else "The program printed nothing."


def fault(outcome: Outcome) -> str:
    """What went wrong, as the rest of a sentence that starts with "The program"."""
    if outcome.status == "timeout":
        return "ran out of time"
    if outcome.status == "exited":
        return "exited before the tests had run"
    error = " ".join(outcome.error.split()).removesuffix(":")[:LONGEST_ERROR]
    return f"failed with {error}" + (f" at `{outcome.line[:LONGEST_ERROR]}`" if outcome.line else "")
