"""Split rows by their content, with labels balanced, and copies and conversations kept together."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from math import ceil, isfinite

from mapro_core.data.identity import families
from mapro_core.data.rows import Row, Splits
from mapro_core.data.table import as_text
from mapro_core.errors import InputError

LEAST_ROWS = 2
"""The fewest different rows that a split may have."""

LEAST_PER_LABEL = 4
"""A target that fewer rows share is an answer, not a label to balance."""

LARGEST_RATIO = 10

Family = list[Row]
"""Rows that stay together: copies of one row, and the rows cut from one conversation."""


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
    if not _add_up(shares, test_rows is not None):
        raise InputError(
            f"The split {','.join(f'{share:g}' for share in shares)} adds up to {sum(shares):g}. "
            "Write shares that add up to 100, such as 50,25,25."
        )
    keys = families([*rows, *(test_rows or ())])
    held_out = _grouped(test_rows or (), keys[len(rows) :])
    groups = [family for key, family in _grouped(rows, keys[: len(rows)]).items() if key not in held_out]
    used = shares[:2] if held_out or not shares[2] else shares
    parts = _deal(groups, used)
    if min(map(len, parts)) < LEAST_ROWS:
        needed = ceil(LEAST_ROWS * sum(used) / min(used))
        what = "conversations" if any(row.earlier or row.conversation for row in rows) else "rows"
        raise InputError(
            f"{len(groups)} different {what}{' outside the test file' if held_out else ''} are too few to split. "
            f"Add {what}: this split needs at least {needed}, and a gain seldom shows on fewer than 100."
        )
    train, validation, test, *_ = (*parts, list(held_out.values()))
    return Splits(_interleave(train), _interleave(validation), _interleave(test))


def _add_up(shares: Sequence[float], has_test_file: bool) -> bool:
    """As percentages or fractions, give or take rounding. Small whole numbers, such as 2,1,1, are a ratio."""
    if all(share == int(share) and share <= LARGEST_RATIO for share in shares):
        return True
    percent = round(sum(shares) * (100 if max(shares) < 1 else 1), 6)
    return percent <= 101 and (has_test_file or percent >= 99)


def _grouped(rows: Sequence[Row], keys: Sequence[str]) -> dict[str, Family]:
    groups: dict[str, Family] = {}
    for row, key in sorted(
        zip(rows, keys, strict=True), key=lambda pair: (pair[0].id, _label(pair[0]), not pair[0].complaint)
    ):
        groups.setdefault(key, []).append(row)
    return groups


def _label(row: Row) -> str:
    return as_text(row.target).casefold()


def _by_label(groups: Sequence[Family]) -> list[list[Family]]:
    groups = sorted(groups, key=lambda family: family[0].id)
    labels = [_label(family[0]) for family in groups]
    counts = Counter(labels)
    strata: dict[str, list[Family]] = {}
    for label, family in zip(labels, groups, strict=True):
        strata.setdefault(label if counts[label] >= LEAST_PER_LABEL else "", []).append(family)
    return [strata[label] for label in sorted(strata)]


def _deal(groups: Sequence[Family], shares: Sequence[float]) -> list[list[Family]]:
    """Cut each label's rows in the order of their hashes, so that adding a row moves few others."""
    parts: list[list[Family]] = [[] for _ in shares]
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


def _interleave(groups: Sequence[Family]) -> tuple[Row, ...]:
    """Spread each label evenly. One row of each family comes first, since the others tell a run less."""
    spread = sorted(
        (
            ((place + 0.5) / len(stratum), family)
            for stratum in _by_label(groups)
            for place, family in enumerate(stratum)
        ),
        key=lambda entry: (entry[0], entry[1][0].id),
    )
    return (*(family[0] for _, family in spread), *(row for _, family in spread for row in family[1:]))
