"""Read a task's pipeline file and its public data, and draw its rows."""

import csv
import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from mapro_core.data.rows import Row, make_row

TRAINING_AND_VALIDATION_ROWS = 210
HELD_OUT_ROWS = 60
MOST_TICKET_WORDS = 16
"""A model on a CPU reads slowly."""


def document(name: str) -> dict[str, Any]:
    return dict(YAML(typ="safe").load(Path(__file__).with_name(f"{name}.yaml")))


def tickets(file: Path, intents: Mapping[str, tuple[str, int]], count: int, others: bool = False) -> list[Row]:
    """So many short tickets of a banking77 file. `intents` gives each intent's target, and its weight in the draw.

    With `others`, they are taken from the other end of the same order.
    """
    texts: dict[str, set[str]] = defaultdict(set)
    with file.open(encoding="utf-8", newline="") as lines:
        for record in csv.DictReader(lines):
            if len(words := record["text"].split()) <= MOST_TICKET_WORDS:
                texts[record["category"]].add(" ".join(words))
    unused = {intent: shuffled(sorted(texts[intent])) for intent in intents}
    if others:
        unused = {intent: its[::-1] for intent, its in unused.items()}
    by_weight = [intent for intent, (_, weight) in intents.items() for _ in range(weight)]
    # Even steps through the weights give every intent its share, to the nearest row.
    drawn = [by_weight[int((place + 0.5) * len(by_weight) / count)] for place in range(count)]
    return [make_row({"input": unused[intent].pop()}, intents[intent][0]) for intent in drawn]


def shuffled(items: Sequence[Any]) -> list[Any]:
    """The same order every time."""
    return random.Random(0).sample(items, len(items))
