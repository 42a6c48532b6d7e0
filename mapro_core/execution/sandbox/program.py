"""A program for the sandbox, its limits, and how it ended."""

from dataclasses import dataclass
from typing import Literal

MEMORY_BYTES = 2**30
OUTPUT_BYTES = 8 * 2**20
SECONDS = 10.0
WALL_TIME_FACTOR = 3  # A program that sleeps uses no processor time, so the clock has a limit too.

PACKAGES = ("numpy", "scipy", "sympy", "mpmath")
"""What a program may import beside the standard library."""


@dataclass(frozen=True)
class Program:
    """`parts` are Python sources that run one after another in one namespace. `seconds` is processor time."""

    parts: tuple[str, ...]
    stdin: str = ""
    seconds: float = SECONDS


@dataclass(frozen=True)
class Outcome:
    """Only "finished" means that every part ran to its end; "exited" is an early exit with status 0.

    "unsupported" is the sandbox's shortcoming and not the program's. `line` is the source line that failed.
    """

    status: Literal["finished", "exited", "failed", "timeout", "unsupported"]
    printed: str = ""
    error: str = ""
    line: str = ""
