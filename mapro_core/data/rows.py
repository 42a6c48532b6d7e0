"""A row of the user's data, and the three splits of a data set."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Row:
    """One task. `id` is a hash of the inputs, and `inputs` is all that an agent may see."""

    id: str
    inputs: Mapping[str, str]
    target: Any = None


def make_row(inputs: Mapping[str, str], target: Any = None) -> Row:
    """A row whose id depends on the text of its inputs alone, wherever it stands in whichever file."""
    content = "\0".join(inputs[name] for name in sorted(inputs, key=str.casefold)).encode("utf-8", "replace")
    return Row(hashlib.blake2b(content, digest_size=8).hexdigest(), inputs, target)


@dataclass(frozen=True)
class Splits:
    """Disjoint rows, each split ordered so that any prefix is a fair, label-balanced sample of it."""

    train: tuple[Row, ...]
    validation: tuple[Row, ...]
    test: tuple[Row, ...]
