"""Recorded real calls, fixed pools: the calls that `mapro` needs for the best peer's held-out score.

python -m benchmarks.arena.tables.replay benchmarks/arena/tables/antonyms.json [MORE TABLES]
"""

import argparse
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

from benchmarks.arena.curves import Curve, Point, cost_ratio
from benchmarks.arena.tables import optimizers
from benchmarks.arena.tables.table import Table

Optimizer = Callable[[Table, int, int], None]

TUNING_SEEDS = range(1000, 1020)
PEER_BUDGETS = (100, 200)
BUDGETS = (30, 40, 50, 60, 70, 85, 100, 120, 140, 170, 200, 300)
PEERS: dict[str, Optimizer] = {
    **{f"TPE, batch {n}": partial(optimizers.tpe, batch=n) for n in (5, 10, 20)},
    **{f"one agent at a time, batch {n}": partial(optimizers.one_at_a_time, batch=n) for n in (3, 5, 10, 20)},
    **{
        f"gepa, {n} validation rows, {selector}": partial(optimizers.gepa, validation=n, selector=selector)
        for n in (5, 10, 20)
        for selector in ("round_robin", "all")
    },
}


def mean_curve(path: Path, optimizer: Optimizer, budgets: Iterable[int], seeds: Sequence[int], judge: bool) -> Curve:
    """The start, then a point for each budget: the mean cost and score of the last pick. One rule for both sides."""

    def curve(budget: int, seed: int) -> Curve:
        table = Table(path, seed, judge)
        optimizer(table, budget, seed)
        return table.curve

    def mean(points: Sequence[Point]) -> Point:
        return Point(fmean(point.cost for point in points), fmean(point.score for point in points))

    runs = [[curve(budget, seed) for seed in seeds] for budget in budgets]
    return [mean([run[0] for run in runs[0]]), *(mean([run[-1] for run in its]) for its in runs)]


def report(path: Path, seeds: Sequence[int]) -> None:
    print(f"{path.name}: mean held-out score @ mean calls, over {len(seeds)} seeds")
    ours = {judge: mean_curve(path, optimizers.mapro, BUDGETS, seeds, judge) for judge in (False, True)}
    for judge, curve in ours.items():
        print(f"  mapro, {'recorded' if judge else 'useless'} judge: {_shown(curve)}")
    for budget in PEER_BUDGETS:
        best = max(PEERS, key=lambda name: mean_curve(path, PEERS[name], [budget], TUNING_SEEDS, False)[-1].score)
        theirs = mean_curve(path, PEERS[best], [budget], seeds, False)
        useless, recorded = (cost_ratio(curve, theirs) for curve in ours.values())
        print(f"  The best peer with {budget} calls is {best}: {_shown(theirs[1:])}")
        print(f"    mapro needs {useless:.2f} of its calls with a useless judge, {recorded:.2f} with the recorded one")


def _shown(curve: Curve) -> str:
    return ", ".join(f"{point.score:.3f} @ {point.cost:.0f}" for point in curve)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="+")
    parser.add_argument("--seeds", type=int, default=60)
    parser.add_argument("--first-seed", type=int, default=0, help="settings are chosen on seeds from 1000 up")
    arguments = parser.parse_args()
    for table_path in arguments.tables:
        report(table_path, range(arguments.first_seed, arguments.first_seed + arguments.seeds))
