"""Say whether a film review is positive, with one small model in every role.

The reviews are the sentiment task of Instruction Induction (Honovich et al. 2022; Apache-2.0).
"""

from pathlib import Path

from benchmarks.arena.task import Task
from benchmarks.arena.tasks.sources import document
from mapro_core.data.read import read_rows
from mapro_core.data.splits import split

GOAL = "Say whether each film review is positive or negative."


def load(data: Path) -> Task:
    splits = split(read_rows(data / "instruction_induction" / "induce" / "sentiment.json"))
    rows = (*splits.train[:150], *splits.validation[:60])
    return Task("sentiment", GOAL, document("sentiment"), "label", "smol:360m", rows, splits.test[:50])
