"""Live on a real model: the test score of mapro, paper and gepa at the same number of tokens.

    python -m benchmarks.search.live PIPELINE DATA --metric label --model SPEC --base-url URL

All three share the mutator, and one model plays every role. Each is charged for a reply even if another paid first.
"""

import argparse
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks.search import peers
from benchmarks.search.harness import World, run
from benchmarks.search.journal import Journal
from mapro_core.data.read import read_rows
from mapro_core.data.rows import Row
from mapro_core.data.splits import split
from mapro_core.execution.executor import PipelineExecutor
from mapro_core.execution.metrics.catalog import make_metric
from mapro_core.execution.rollout import Rollout
from mapro_core.models.calls import Reply, Request
from mapro_core.models.providers import connect
from mapro_core.pipeline.formats.read import read_pipeline
from mapro_core.search.advisers.panel import ModelAdvisers
from mapro_core.search.edits import apply
from mapro_core.search.lab import Lab, MutationCase
from mapro_core.search.records import Example
from mapro_core.search.task import Options

FIRST_GUESS = 150  # tokens a call, until some have been counted


def four_at_once(work, items) -> list:
    with ThreadPoolExecutor(4) as threads:
        return list(threads.map(work, items))


class Live(World):
    """Its budget is in tokens."""

    def __init__(self, args: argparse.Namespace, journal: Journal, seed: int) -> None:
        super().__init__()
        self.pipeline, rows = read_pipeline(args.pipeline).pipeline, read_rows(args.data)
        splits, self.rng = split(rows), np.random.default_rng(seed)
        self.rows = tuple(splits.train[i] for i in self.rng.permutation(len(splits.train))[:60])
        self.test, self.journal, self.tokens = splits.test[: args.test_rows], journal, {}
        metric = make_metric(args.metric, rows, journal)
        self.executor, self.free = (PipelineExecutor(self.pipeline, metric, client) for client in (self, journal))

    def ask(self, request: Request) -> Reply:
        reply = self.journal.ask(request)
        self.pay(repr(request))
        self.tokens[repr(request)] = reply.input_tokens + reply.cache_read_tokens + reply.output_tokens
        return reply

    @property
    def spent(self) -> int:
        return sum(self.tokens.values())

    def as_calls(self, amount: int) -> int:
        return int(amount * (len(self.tokens) + 20) / (self.spent + 20 * FIRST_GUESS))

    def lab(self) -> Lab:
        return Lab(self.executor, ModelAdvisers(self), four_at_once)

    def rollout(self, prompts: dict[str, str], row: Row) -> Rollout:
        return self.executor.rollout(prompts, row)

    def held_out(self, prompts: dict[str, str]) -> float:
        return fmean(four_at_once(lambda row: self.free.rollout(prompts, row).score, self.test))

    def mutated(self, prompt: str, agent: str, worst: Rollout) -> str:
        turn, draw, final = worst.turn(agent), int(self.rng.integers(2**31)), agent == self.pipeline.output
        shown = Example(turn.input, turn.output)
        case = MutationCase(agent, prompt, (), worst.feedback, shown, (), (), (), final, draw % 4, draw)
        edit = ModelAdvisers(self).mutate(case).edit
        return apply(prompt, edit) if edit else prompt


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("pipeline", "data"):
        parser.add_argument(name, type=Path)
    for name in ("--metric", "--model", "--base-url"):
        parser.add_argument(name)
    for name, default in (("--tokens", 40_000), ("--test-rows", 50), ("--seeds", 3)):
        parser.add_argument(name, type=int, default=default)
    args = parser.parse_args()
    path = Path(tempfile.gettempdir()) / f"live-{args.model.replace(':', '-')}.journal"
    journal = Journal(connect(args.model, args.base_url), path)
    for seed in range(args.seeds):
        for method in ("mapro", "paper", "gepa"):
            world = Live(args, journal, seed)
            start = world.held_out(world.pipeline.prompts)
            if method == "gepa":
                (outcome,) = peers.at_marks(peers.gepa, world, [args.tokens], seed, validation=12)
            else:
                outcome = run(
                    world, Options(method, seed, validation_rows=12 * (method == "paper") or None), args.tokens
                )
            scores = f"{start:.2f} to {start + outcome.gain / 100:.2f}"
            print(f"seed {seed} {method:5}: {scores}, {len(world.paid)} calls, {world.spent} tokens", flush=True)


if __name__ == "__main__":
    main()
