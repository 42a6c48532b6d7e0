"""Pairwise precision and recall of the grouping of edits: python -m benchmarks.grouping [FILE...]

A file maps each label to its edits. Grouping depends on the order of arrival, so the figures are means over shuffles.
"""

import argparse
import random
from itertools import combinations
from pathlib import Path
from statistics import fmean

from ruamel.yaml import YAML

from mapro_core.knowledge.grouping import regrouped
from mapro_core.knowledge.records import Base, Harvest, Sighting, wording_of

EDITS = Path(__file__).parent / "grouping_edits"
ORDERS = 20


def labelled(path: Path) -> dict[str, str]:
    return {text: label for label, texts in YAML(typ="safe").load(path).items() for text in texts}


def grouped(texts: list[str], seed: int) -> dict[str, str]:
    shuffled = random.Random(seed).sample(texts, len(texts))
    seen = tuple(Sighting(i, text, "agent", "last", "model", "accepted") for i, text in enumerate(shuffled))
    homes = regrouped(Base(harvests={"run": Harvest("task", False, 0, seen)})).homes
    return {text: homes[wording_of(text)] for text in texts}


def pairs(groups: dict[str, str]) -> set[tuple[str, str]]:
    return {(a, b) for a, b in combinations(sorted(groups), 2) if groups[a] == groups[b]}


def measure(labels: dict[str, str]) -> tuple[float, float]:
    true, found = pairs(labels), [pairs(grouped(list(labels), seed)) for seed in range(ORDERS)]
    return fmean(len(f & true) / max(1, len(f)) for f in found), fmean(len(f & true) / len(true) for f in found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=sorted(EDITS.glob("*.yaml")))
    parser.add_argument("--errors", action="store_true", help="list the wrong and the missed pairs of one order")
    options = parser.parse_args()
    for path in options.files:
        labels = labelled(path)
        precision, recall = measure(labels)
        print(f"{path.stem}: {len(labels)} edits, precision {precision:.2f}, recall {recall:.2f}")
        if options.errors:
            true, found = pairs(labels), pairs(grouped(list(labels), 0))
            for kind, wrong in (("wrong", found - true), ("missed", true - found)):
                print("".join(f"  {kind}: {a} | {b}\n" for a, b in sorted(wrong)), end="")


if __name__ == "__main__":
    main()
