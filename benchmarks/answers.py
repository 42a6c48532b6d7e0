"""How often the metrics score a reply as a reader would. Wrong passes count apart, since a search exploits them.

python -m benchmarks.answers FILE.jsonl... [--show]

Each line has a `metric`, an `output`, a `target` and a reader's `score`, and may have `labels` and the `question`.
"""

import argparse
import json
from pathlib import Path

from mapro_core.data.rows import make_row
from mapro_core.execution.metrics.catalog import make_metric
from mapro_core.execution.metrics.verdict import Metric, Verdict


def misread(path: Path) -> tuple[int, list[tuple[dict[str, object], Verdict]]]:
    """The number of cases, and those that a metric passes or fails wrongly."""
    cases = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    metrics: dict[str, Metric] = {}
    wrong = []
    for case in cases:
        row = make_row({"task": case.get("question", "")}, case["target"])
        kind = json.dumps([case["metric"], case.get("labels")])
        if kind not in metrics:
            metrics[kind] = make_metric(
                case["metric"], [row, *(make_row({}, label) for label in case.get("labels", ()))]
            )
        verdict = metrics[kind](row, case["output"])
        if (verdict.score == 1) != (case["score"] == 1):
            wrong.append((case, verdict))
    return len(cases), wrong


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--show", action="store_true", help="print each reply that was misread")
    options = parser.parse_args()
    for path in options.files:
        count, wrong = misread(path)
        passes = sum(verdict.score == 1 for _, verdict in wrong)
        fails = len(wrong) - passes
        print(f"{path.name}: {1 - len(wrong) / count:.1%} of {count}, {passes} wrong passes, {fails} wrong fails")
        for case, verdict in wrong if options.show else ():
            print(f"  {case['metric']} {case['target']!r}, read as {verdict.answer!r}: {case['output']!r}")


if __name__ == "__main__":
    main()
