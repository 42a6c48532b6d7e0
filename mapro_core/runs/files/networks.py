"""Solving a Markov network that is given as a UAI file."""

from pathlib import Path

from mapro_core.inference.solve import solve
from mapro_core.inference.uai import read_uai


def solve_file(path: Path, encoding: str | None = None) -> tuple[list[int], float]:
    """The most probable assignment and its log score, which is minus infinity if every product is 0."""
    solution = solve(*read_uai(path, encoding))
    return list(solution.assignment.values()), solution.log_score
