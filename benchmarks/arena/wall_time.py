"""Time `mapro` and gepa on a simulated world, against an HTTP server with slow replies and few slots.

    python -m benchmarks.arena.wall_time --journal FOLDER

gepa has the settings tuned in that folder of `benchmarks.arena.simulated`. Run this on an idle machine.
"""

import argparse
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.arena.calls import ADVISER, Answer, Call
from benchmarks.arena.curves import Curve, Point, cost_ratio, cost_to_reach, curve_of
from benchmarks.arena.meter import RunCache
from benchmarks.arena.peers import gepa, product
from benchmarks.arena.run import Budget, Run
from benchmarks.arena.server import serve
from benchmarks.arena.task import PromptSet
from benchmarks.arena.upstream import Upstream, forget_hosted_models
from benchmarks.arena.worlds.catalog import WORLDS
from benchmarks.arena.worlds.models import meter_for
from benchmarks.arena.worlds.study import FIRST_TUNING_SEED, Settings, Study
from benchmarks.arena.worlds.world import World


class TimedRun(Run):
    """Notes when each pick was made. The clock stops with the search, before the product's final test."""

    def __init__(self, name: str, world: World, seed: int, dollars: float, slots: int, latency: float) -> None:
        super().__init__(
            f"{name}-{seed}", world.task(seed), meter_for(world, seed), Budget(dollars), seed, slots, latency
        )
        self.seconds = 0.0
        self.mean_busy = 0.0
        self._pick_seconds = [0.0]
        self._started = time.monotonic()

    def note_pick(self, chosen: PromptSet) -> None:
        super().note_pick(chosen)
        self.seconds = time.monotonic() - self._started
        self.mean_busy = self.uncached.mean_busy(self.seconds)
        if len(self._pick_seconds) < len(self.picks):
            self._pick_seconds.append(self.seconds)

    def curve_in_seconds(self) -> Curve:
        return [Point(seconds, point.score) for seconds, point in zip(self._pick_seconds, curve_of(self), strict=True)]


@dataclass(frozen=True)
class _OverHttp:
    server: Upstream

    def ask(self, call: Call) -> Answer:
        return self.server(call)


def time_ours(world: World, seed: int, dollars: float, slots: int, latency: float) -> TimedRun:
    run = TimedRun("mapro", world, seed, dollars, slots, latency)
    product.optimize(run, max_calls=world.calls, test_data=world.task(seed).own_test)
    return run


def time_gepa(world: World, seed: int, dollars: float, slots: int, latency: float, settings: Settings) -> TimedRun:
    """It has a thread for each slot."""
    run = TimedRun("gepa", world, seed, dollars, slots, latency)
    with serve(run.uncached, [run.task.model, ADVISER]) as url:
        run.cached = RunCache(_OverHttp(Upstream(url, url)))
        gepa.optimize(run, **settings)
    return run


def main(argv: Sequence[str] | None = None) -> None:
    args = _parser().parse_args(argv)
    forget_hosted_models()
    world = WORLDS[args.world]
    settings = Study(args.journal).tuned_gepa(world) or {}
    print(f"Simulated. {world.name}, {args.slots} slots, replies in {args.latency:g} s, gepa with {settings}.\n")
    print("| Seed | Optimizer | Last score | The search took | Slots busy | The same score | Reached after | Ratio |")
    print("| --- " * 8 + "|")
    for seed in args.seeds:
        ours = time_ours(world, seed, args.dollars or world.dollars, args.slots, args.latency)
        theirs = time_gepa(world, seed, args.dollars or world.peer_dollars, args.slots, args.latency, settings)
        curves = {run: run.curve_in_seconds() for run in (ours, theirs)}
        score = min(curve[-1].score for curve in curves.values())
        for name, run in (("mapro", ours), ("gepa", theirs)):
            curve, ratio = curves[run], cost_ratio(curves[run], curves[theirs], score)
            cells = [str(seed), name, f"{curve[-1].score:.3f}", f"{run.seconds:.1f} s", f"{run.mean_busy:.1f}"]
            cells += [f"{score:.3f}", f"{cost_to_reach(curve, score):.1f} s", "" if ratio is None else f"{ratio:.2f}x"]
            print(f"| {' | '.join(cells)} |", flush=True)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--journal", type=Path, required=True, help="gepa is tuned first, if this folder lacks that")
    parser.add_argument("--world", choices=WORLDS, default="long_tail")
    parser.add_argument("--seeds", type=int, nargs="+", default=[FIRST_TUNING_SEED], metavar="SEED")
    parser.add_argument("--slots", type=int, default=16)
    parser.add_argument("--latency", type=float, default=0.2, help="seconds for each reply")
    parser.add_argument("--dollars", type=float, help="one budget for both; the default is the world's for each")
    return parser


if __name__ == "__main__":
    main()
