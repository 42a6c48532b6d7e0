"""Split rows by their content, with labels balanced, and copies and conversations kept together."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from math import ceil, isfinite

from mapro_core.data.identity import families_of_both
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
    _check_shares(shares, has_test_file=test_rows is not None)
    keys, test_keys = families_of_both(rows, test_rows or ())
    held_out = _grouped(test_rows or (), test_keys)
    families = [family for key, family in _grouped(rows, keys).items() if key not in held_out]
    if held_out or shares[2] == 0:
        shares = shares[:2]
    parts = _divide(families, shares)
    if min(map(len, parts)) < LEAST_ROWS:
        needed = ceil(LEAST_ROWS * sum(shares) / min(shares))
        what = "conversations" if any(row.earlier or row.conversation for row in rows) else "rows"
        raise InputError(
            f"{len(families)} different {what}{' outside the test file' if held_out else ''} are too few to split. "
            f"Add {what}: this split needs at least {needed}, and a gain seldom shows on fewer than 100."
        )
    test = parts[2] if len(parts) == 3 else list(held_out.values())
    return Splits(_interleave(parts[0]), _interleave(parts[1]), _interleave(test))


def _check_shares(shares: Sequence[float], *, has_test_file: bool) -> None:
    written = ",".join(f"{share:g}" for share in shares)
    if len(shares) != 3 or not all(map(isfinite, shares)) or min(shares[:2]) <= 0 or shares[2] < 0:
        raise InputError(
            f"The split {written} is not three shares for training, validation and test, of which only the last "
            "may be 0. Write it as 50,25,25."
        )
    if not _add_up(shares, has_test_file):
        raise InputError(
            f"The split {written} adds up to {sum(shares):g}. Write shares that add up to 100, such as 50,25,25."
        )


def _add_up(shares: Sequence[float], has_test_file: bool) -> bool:
    """As percentages or fractions, give or take rounding. Small whole numbers, such as 2,1,1, are a ratio."""
    if all(share == int(share) and share <= LARGEST_RATIO for share in shares):
        return True
    percent = round(sum(shares) * (100 if max(shares) < 1 else 1), 6)
    return percent <= 101 and (has_test_file or percent >= 99)


def _grouped(rows: Sequence[Row], keys: Sequence[str]) -> dict[str, Family]:
    def order(pair: tuple[Row, str]) -> tuple[str, str, bool]:
        """Among copies of a row, one with a complaint comes first."""
        row, _ = pair
        return row.id, _label(row), not row.complaint

    families: dict[str, Family] = {}
    for row, key in sorted(zip(rows, keys, strict=True), key=order):
        families.setdefault(key, []).append(row)
    return families


def _label(row: Row) -> str:
    return as_text(row.target).casefold()


def _by_label(families: Sequence[Family]) -> list[list[Family]]:
    families = sorted(families, key=lambda family: family[0].id)
    labels = [_label(family[0]) for family in families]
    counts = Counter(labels)
    strata: dict[str, list[Family]] = {}
    for label, family in zip(labels, families, strict=True):
        strata.setdefault(label if counts[label] >= LEAST_PER_LABEL else "", []).append(family)
    return [strata[label] for label in sorted(strata)]


def _divide(families: Sequence[Family], shares: Sequence[float]) -> list[list[Family]]:
    """Cut each label's rows in the order of their hashes, so that adding a row moves few others."""
    parts: list[list[Family]] = [[] for _ in shares]
    fractions = [share / sum(shares) for share in shares]
    for stratum in _by_label(families):
        sizes = _grown([len(part) for part in parts], fractions, len(stratum))
        remaining = iter(stratum)
        for part, size in zip(parts, sizes, strict=True):
            part.extend(islice(remaining, size - len(part)))
    return parts


def _grown(sizes: Sequence[int], fractions: Sequence[float], count: int) -> list[int]:
    """The parts' sizes after `count` more, each of which goes to the part that is farthest below its fraction."""
    sizes = list(sizes)
    for _ in range(count):
        total = sum(sizes) + 1
        shortfalls = [fraction * total - size for fraction, size in zip(fractions, sizes, strict=True)]
        sizes[shortfalls.index(max(shortfalls))] += 1
    return sizes


def _interleave(families: Sequence[Family]) -> tuple[Row, ...]:
    """Spread each label evenly. One row of each family comes first, since the others tell a run less."""
    spread = []
    for stratum in _by_label(families):
        spread += [((index + 0.5) / len(stratum), family) for index, family in enumerate(stratum)]
    spread.sort(key=lambda placed: (placed[0], placed[1][0].id))
    ordered = [family for _, family in spread]
    first_rows = [family[0] for family in ordered]
    other_rows = [row for family in ordered for row in family[1:]]
    return (*first_rows, *other_rows)
