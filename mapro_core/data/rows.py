"""A row of the user's data, and the three splits of a data set."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Row:
    """One task. `id` is a hash of the inputs, and `inputs` is all that an agent may see."""

    id: str
    inputs: Mapping[str, str]
    target: Any = None


@dataclass(frozen=True)
class Splits:
    """Disjoint rows, each split ordered so that any prefix is a fair, label-balanced sample of it."""

    train: tuple[Row, ...]
    validation: tuple[Row, ...]
    test: tuple[Row, ...]
