"""Run a program in the best sandbox that works on this machine."""

import os
import threading

from mapro_core.execution.sandbox import bubblewrap
from mapro_core.execution.sandbox.program import Outcome, Program
from mapro_core.models.calls import UnansweredError

MOST_AT_ONCE = 8  # Each program may take a gigabyte of memory.

_processors = threading.BoundedSemaphore(min(os.cpu_count() or 1, MOST_AT_ONCE))


def sandbox_name() -> str:
    return "bubblewrap" if bubblewrap.works() else "pydantic-monty"


def run(program: Program) -> Outcome:
    """A program that this sandbox cannot run is no fault of a prompt, so it raises UnansweredError."""
    with _processors:
        if bubblewrap.works():
            return bubblewrap.run(program)
        from mapro_core.execution.sandbox import monty

        outcome = monty.run(program)
    if outcome.status == "unsupported":
        raise UnansweredError(
            f"The portable sandbox cannot run this program ({outcome.error}). Use Linux with bubblewrap installed.",
            "metric",
        )
    return outcome
