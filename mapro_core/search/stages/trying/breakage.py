"""Find the mutation behind a row that broke when several ran together."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

Suspect = TypeVar("Suspect")
Breaks = Callable[[Mapping[str, Sequence[Suspect]]], Mapping[str, bool]]
"""Runs each row with only these suspects in place, and says whether it breaks. A row that cannot be run is left out."""

MOST_HALVED = 2  # rows: one mutation is usually behind them all


def culprits(group: Sequence[Suspect], guesses: Mapping[str, Suspect], breaks: Breaks[Suspect]) -> dict[str, Suspect]:
    """For each broken row that can be traced, the suspect that breaks it by itself. `guesses` has the likeliest."""
    alone = breaks({row: [guess] for row, guess in guesses.items()})
    found = {row: guesses[row] for row, broke in alone.items() if broke}
    others = {row: [suspect for suspect in group if suspect is not guesses[row]] for row in guesses if row not in found}
    if not found:
        found = _by_halving(dict(list(others.items())[:MOST_HALVED]), breaks)
    for culprit in dict.fromkeys(found.values()):
        again = breaks({row: [culprit] for row in others if row not in found})
        found |= {row: culprit for row, broke in again.items() if broke}
    return found


def _by_halving(suspects: Mapping[str, Sequence[Suspect]], breaks: Breaks[Suspect]) -> dict[str, Suspect]:
    found: dict[str, Suspect] = {}
    while suspects:
        halves = {row: its[: (len(its) + 1) // 2] for row, its in suspects.items()}
        results = breaks(halves)
        found |= {row: halves[row][0] for row, broke in results.items() if broke and len(halves[row]) == 1}
        left = {row: halves[row] if broke else suspects[row][len(halves[row]) :] for row, broke in results.items()}
        suspects = {row: its for row, its in left.items() if its and row not in found}
    return found
