"""Pairwise precision and recall of the grouping of real mutations: python -m benchmarks.grouping [--encoder]

`grouping_mutations.jsonl` holds replies written by a large model that saw only the mutator's requests, in three
separate conversations (`writer`). The faults are from runs on the arena's tasks. Some prompts were translated, and some
faults turned into their opposites. The `label`s are model-labelled, and were fixed before any name was read.
A mutation that is `warm` was written with the first writer's refinements in its request, as approved entries would be.
Those that would not enter a knowledge base, since they share a phrase with a row, are not in the file.

Pairs by one writer are left out, since a writer that remembers its own names would flatter the result.
"""

import argparse
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from itertools import combinations
from pathlib import Path

from mapro_core.knowledge.records import Base, Harvest, Sighting
from mapro_core.knowledge.refinements import refinements_of
from mapro_core.search.refinement_names import tidy_name

MUTATIONS = Path(__file__).with_name("grouping_mutations.jsonl")
ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
THRESHOLDS = (0.6, 0.7, 0.8, 0.9, 0.95)


@dataclass(frozen=True)
class Written:
    writer: str
    warm: bool
    language: str
    label: str
    name: str
    text: str


Grouping = Callable[[Sequence[Written]], Sequence[object]]


def mutations() -> list[Written]:
    return [Written(**json.loads(line)) for line in MUTATIONS.read_text(encoding="utf-8").splitlines()]


def by_name(written: Sequence[Written]) -> list[object]:
    """As the product groups."""
    seen = (Sighting(i, w.text, "agent", "last", "", "accepted", name=tidy_name(w.name)) for i, w in enumerate(written))
    refinements = refinements_of(Base(harvests={"run": Harvest("task", False, 0, tuple(seen))}))
    homes = {each.sighting.candidate: key for key, refinement in refinements.items() for each in refinement.seen}
    return [homes[number] for number in range(len(written))]


def by_encoder() -> dict[str, Grouping]:
    """Average linkage on the cosine of the texts. It needs `sentence-transformers`, and downloads the model."""
    model, clusters = (
        import_module("sentence_transformers").SentenceTransformer(ENCODER),
        import_module("sklearn.cluster"),
    )
    texts = [each.text for each in mutations()]
    vectors = dict(zip(texts, model.encode(texts), strict=True))

    def at(least: float) -> Grouping:
        method = clusters.AgglomerativeClustering(
            None, metric="cosine", linkage="average", distance_threshold=1 - least
        )
        return lambda written: list(method.fit_predict([vectors[each.text] for each in written]))

    return {f"Encoder, cosine {least}": at(least) for least in THRESHOLDS}


def measure(
    written: Sequence[Written], grouping: Grouping, counts: Callable[[Written, Written], bool] = lambda a, b: True
) -> tuple[float, float]:
    pairs = combinations(zip(written, grouping(written), strict=True), 2)
    verdicts = [(a.label == b.label, x == y) for (a, x), (b, y) in pairs if a.writer != b.writer and counts(a, b)]
    right = sum(same and grouped for same, grouped in verdicts)
    return right / max(1, sum(grouped for _, grouped in verdicts)), right / sum(same for same, _ in verdicts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--encoder", action="store_true", help="compare with a multilingual sentence encoder")
    methods = {"The mutator's names": by_name, **(by_encoder() if parser.parse_args().encoder else {})}
    cold = [each for each in mutations() if not each.warm]
    warm = [each for each in mutations() if each.warm or each.writer == "a"]
    print(f"{len(cold)} with no entry shown, of which {sum(each.language != 'en' for each in cold)} not in English")
    print(f"{sum(each.warm for each in warm)} with entries shown")
    print("| Precision, recall | No entry shown | Across languages | Entries shown |")
    for name, grouping in methods.items():
        results = (
            measure(cold, grouping),
            measure(cold, grouping, lambda a, b: a.language != b.language),
            measure(warm, grouping),
        )
        print(f"| {name} | {' | '.join(f'{precision:.2f}, {recall:.2f}' for precision, recall in results)} |")


if __name__ == "__main__":
    main()
