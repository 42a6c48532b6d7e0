"""A pair of runs on a real model, the second with what the first adopted and half its calls.

    python -m benchmarks.knowledge_live PIPELINE DATA --metric label --model SPEC --base-url URL

The two runs train and validate on different rows, and share their test rows.
"""

import argparse
import tempfile
from dataclasses import replace

from mapro_core.data.read import read_rows
from mapro_core.data.rows import Splits
from mapro_core.data.splits import split
from mapro_core.pipeline.formats.read import read_pipeline
from mapro_core.runs.setup import Model, Models, Setup
from mapro_core.runs.workspace import Workspace
from mapro_core.search.statistics import verdict


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("pipeline", "data", "--base-url", "--api-key-env"):
        parser.add_argument(name)
    parser.add_argument("--metric", required=True)
    parser.add_argument("--model", required=True)
    parser.add_argument("--max-calls", type=int, default=600)
    parser.add_argument("--concurrency", type=int, default=2)
    given = parser.parse_args()
    models = Models(Model(given.model, given.base_url, given.api_key_env))
    setup = Setup(read_pipeline(given.pipeline), given.metric, models, concurrency=given.concurrency)
    rows = split(read_rows(given.data))
    with tempfile.TemporaryDirectory() as home:
        workspace = Workspace(home)
        # The smaller budget sets how many test rows both runs can afford.
        test = rows.test[: workspace.forecast(replace(setup, max_calls=given.max_calls // 2), rows).test_rows]
        for half, name in enumerate(("cold", "warm")):
            options = replace(setup.options, seed=half)
            own = replace(setup, options=options, max_calls=given.max_calls // (1 + half))
            run = workspace.create(own, Splits(rows.train[half::2], rows.validation[half::2], test), review="none")
            run.work()
            history = run.history
            print(f"{'Simulated, ' * run.simulated}{name}: {history.steps[-1].calls} calls ({history.stopped}).")
            print(f"  {verdict(history.test) if history.test else 'The test rows were not scored.'}")
            if name == "cold":
                lessons = workspace.knowledge.lessons().values()
                adopted = [lesson.entry for lesson in lessons if lesson.evidence(run.simulated).adopted]
                workspace.knowledge.amend(adopted, status="approved")
                print(f"  Approved: {[entry.text for entry in adopted]}", flush=True)
        workspace.database.close()


if __name__ == "__main__":
    main()
