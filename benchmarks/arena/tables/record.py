"""Record every prompt set of a pipeline on a real model, as a table of scores that holds no row's text.

    python -m benchmarks.arena.tables.record PIPELINE DATA OUT.json --metric f1 --model SPEC --base-url URL

Replies are kept in a cache among the temporary files, so an interrupted recording goes on where it stopped.
"""

import argparse
import itertools
import json
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from mapro_core.data.read import read_rows
from mapro_core.execution.executor import PipelineExecutor
from mapro_core.execution.metrics.catalog import make_metric
from mapro_core.models.budget import MOST_CALLS, Caps
from mapro_core.models.gate import Gate
from mapro_core.models.providers import connect
from mapro_core.pipeline.formats.read import read_pipeline
from mapro_core.store.calls import StoredCache
from mapro_core.store.database import Database


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("pipeline", "data", "out"):
        parser.add_argument(name, type=Path)
    for name in ("--metric", "--model", "--base-url"):
        parser.add_argument(name)
    parser.add_argument("--rows", type=int, default=80)
    args = parser.parse_args()
    pipeline, rows = read_pipeline(args.pipeline).pipeline, read_rows(args.data)[: args.rows]
    cache = StoredCache(Database(Path(tempfile.gettempdir()) / f"{args.out.stem}.db"))
    gate = Gate(connect(args.model, args.base_url), Caps(MOST_CALLS), cache=cache)
    executor = PipelineExecutor(pipeline, make_metric(args.metric, rows, gate), gate)
    pools = [(agent.prompt, *agent.candidates) for agent in pipeline.agents]
    sets = [dict(zip(pipeline.names, texts, strict=True)) for texts in itertools.product(*pools)]
    with ThreadPoolExecutor(4) as threads:
        rollouts = list(threads.map(lambda row: [executor.rollout(prompts, row) for prompts in sets], rows))
    shape, numbers = (len(rows), *map(len, pools)), {}

    def call_ids(at: int, name: str) -> list:
        keys = [(s[name], rollout.turn(name).input) for line in rollouts for s, rollout in zip(sets, line, strict=True)]
        ids = np.reshape([numbers.setdefault(key, len(numbers)) for key in keys], shape)
        return ids[(..., *[0] * (len(pools) - at - 1))].tolist()

    table = {
        "model": args.model,
        "edges": [[pipeline.names.index(a), pipeline.names.index(b)] for a, b in pipeline.edges],
        "scores": np.reshape([[round(r.score, 2) for r in line] for line in rollouts], shape).tolist(),
        "call_ids": [call_ids(at, name) for at, name in enumerate(pipeline.names)],
    }
    args.out.write_text(json.dumps(table, separators=(",", ":")) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
