"""Time each metric on long replies of several kinds: python -m benchmarks.metrics [--characters N]

Each figure is processor seconds at N characters, then at ten times that. The second should be at most about ten times
the first. `math` and `code` work in another process, so theirs are by the clock.
"""

import argparse
import json
import time

from mapro_core.data.rows import Row, make_row
from mapro_core.execution.metrics.catalog import METRICS, make_metric
from mapro_core.execution.metrics.verdict import Metric

TARGETS = {
    "exact": "billing",
    "label": "billing",
    "number": "12",
    "set": "billing, urgent",
    "json": {"team": "billing"},
    "f1": "the billing desk",
    "math": "12",
    "code": "assert True",
}
IN_ANOTHER_PROCESS = ("math", "code")
PIECES = {
    "prose": "The customer writes that the invoice for 12 seats is wrong, so it may be a **billing** matter.\n",
    "one line": "the customer writes that billing has 12 seats and ",
    "one word": "a",
    "digits": "1234567890",
    "asterisks": "*",
    "braces": "{",
}


def replies(characters: int) -> dict[str, str]:
    item = {"seats": 12, "team": "billing"}
    items = [item] * (characters // len(f"{json.dumps(item)}, "))
    repeated = {kind: piece * (characters // len(piece)) for kind, piece in PIECES.items()}
    return repeated | {"JSON": json.dumps({"items": items, "team": "billing"})}


def seconds(metric: Metric, row: Row, reply: str) -> float:
    clock = time.perf_counter if metric.name in IN_ANOTHER_PROCESS else time.process_time
    metric(row, "12")  # Starts any process that it needs.
    began = clock()
    metric(row, reply)
    return clock() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--characters", type=int, default=100_000)
    characters = parser.parse_args().characters
    short, long = replies(characters), replies(10 * characters)
    print(f"| Metric | {' | '.join(short)} |\n|---|{'---|' * len(short)}")
    for name in METRICS:
        row = make_row({"text": "A ticket."}, TARGETS[name])
        metric = make_metric(name, [row])
        cells = (f"{seconds(metric, row, short[kind]):.2f}, {seconds(metric, row, long[kind]):.2f}" for kind in short)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
