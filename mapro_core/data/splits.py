"""Split rows by their content, with labels balanced and duplicates kept together."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate
from math import isfinite

from mapro_core.data.rows import Row, Splits
from mapro_core.data.table import as_text
from mapro_core.errors import InputError

LEAST_ROWS = 2
"""The fewest different rows that a split may have."""

LEAST_PER_LABEL = 4
"""A target that fewer rows share is an answer, not a label to balance."""

Copies = list[Row]
"""Rows whose inputs differ at most in letter case and spacing."""


def split(
    rows: Sequence[Row], shares: Sequence[float] = (50, 25, 25), test_rows: Sequence[Row] | None = None
) -> Splits:
    """The result depends on neither a seed nor the order of the rows.

    With `test_rows`, `rows` is divided between training and validation, less any row that is also a test row.
    """
    if len(shares) != 3 or not all(map(isfinite, shares)) or min(shares[:2]) <= 0 or shares[2] < 0:
        raise InputError(
            f"The split {','.join(f'{share:g}' for share in shares)} is not three shares for training, validation "
            "and test, of which only the last may be 0. Write it as 50,25,25."
        )
    held_out = _copies(test_rows or ())
    groups = [copies for key, copies in _copies(rows).items() if key not in held_out]
    used = shares[:2] if held_out or not shares[2] else shares
    parts = _deal(groups, used)
    if min(map(len, parts)) < LEAST_ROWS:
        needed = int(-(-LEAST_ROWS * sum(used) // min(used)))
        raise InputError(
            f"{len(groups)} different rows{' outside the test file' if held_out else ''} are too few to split. "
            f"Add rows: this split needs at least {needed}, and a gain seldom shows on fewer than 100."
        )
    train, validation, test, *_ = (*parts, list(held_out.values()))
    return Splits(_interleave(train), _interleave(validation), _interleave(test))


def _copies(rows: Iterable[Row]) -> dict[str, Copies]:
    groups: dict[str, Copies] = {}
    for row in sorted(rows, key=lambda row: (row.id, _label(row))):
        key = "\0".join(sorted(" ".join(text.casefold().split()) for text in row.inputs.values()))
        groups.setdefault(key, []).append(row)
    return groups


def _label(row: Row) -> str:
    return as_text(row.target).casefold()


def _by_label(groups: Sequence[Copies]) -> list[list[Copies]]:
    groups = sorted(groups, key=lambda copies: copies[0].id)
    labels = [_label(copies[0]) for copies in groups]
    counts = Counter(labels)
    strata: dict[str, list[Copies]] = {}
    for label, copies in zip(labels, groups, strict=True):
        strata.setdefault(label if counts[label] >= LEAST_PER_LABEL else "", []).append(copies)
    return [strata[label] for label in sorted(strata)]


def _deal(groups: Sequence[Copies], shares: Sequence[float]) -> list[list[Copies]]:
    """Cut each label's rows in the order of their hashes, so that adding a row moves few others."""
    parts: list[list[Copies]] = [[] for _ in shares]
    fractions = [share / sum(shares) for share in shares]
    places = range(len(parts))
    sizes = [0] * len(parts)
    for stratum in _by_label(groups):
        before = list(sizes)
        for dealt in range(sum(sizes) + 1, sum(sizes) + len(stratum) + 1):
            sizes[max(places, key=lambda place: fractions[place] * dealt - sizes[place])] += 1
        cuts = [0, *accumulate(size - earlier for size, earlier in zip(sizes, before, strict=True))]
        for place in places:
            parts[place] += stratum[cuts[place] : cuts[place + 1]]
    return parts


def _interleave(groups: Sequence[Copies]) -> tuple[Row, ...]:
    """Spread each label evenly. Repeats come last, since they tell a run nothing new."""
    spread = sorted(
        (
            ((place + 0.5) / len(stratum), copies)
            for stratum in _by_label(groups)
            for place, copies in enumerate(stratum)
        ),
        key=lambda entry: (entry[0], entry[1][0].id),
    )
    return (*(copies[0] for _, copies in spread), *(row for _, copies in spread for row in copies[1:]))
