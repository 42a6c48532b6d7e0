"""Recorded real calls, fixed pools: held-out gain per call against TPE, gepa and one agent at a time.

python -m benchmarks.search.replay benchmarks/search/tables/antonyms.json [MORE TABLES]
"""

from pathlib import Path

import numpy as np

from benchmarks.search import peers
from benchmarks.search.harness import least_budget, run
from benchmarks.search.recorded import Recorded
from benchmarks.search.study import TUNING_SEEDS, Curve, Study, arguments, overall_ratio, shown
from mapro_core.search.task import Options

MARKS = (100, 200)
PEERS = {
    "bare_tpe": [{"batch": batch} for batch in (5, 10, 20)],
    "one_at_a_time": [{"batch": batch} for batch in (3, 5, 10, 20)],
    "gepa": [{"validation": v, "selector": s, "merge": False} for v in (5, 10, 20) for s in ("round_robin", "all")],
}


def own(seed: int, table: str, budget: int, judge: bool) -> list[float]:
    outcome = run(Recorded(Path(table), seed, judge), Options(seed=seed, mutations=False), budget)
    return [outcome.calls, outcome.gain]


def peer(seed: int, table: str, name: str, settings: dict) -> list[list[float]]:
    outcomes = peers.at_marks(getattr(peers, name), Recorded(Path(table), seed), MARKS, seed, **settings)
    return [[outcome.calls, outcome.gain] for outcome in outcomes]


def best_peer(study: Study, seeds: range, table: str) -> Curve:
    """Each peer gets its best setting for each budget, and at each budget the best peer stands for them all."""
    curves = []
    for name, choices in PEERS.items():
        best = np.argmax([study.over(TUNING_SEEDS, peer, table, name, s)[:, :, 1].mean(axis=0) for s in choices], 0)
        curves.append(np.array([study.over(seeds, peer, table, name, choices[b])[:, at] for at, b in enumerate(best)]))
        print(f"  {name} {[choices[b] for b in best]}: {shown(curves[-1])}")
    return np.array([max((curve[at] for curve in curves), key=lambda c: c[:, 1].mean()) for at in range(len(MARKS))])


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("tables", nargs="+")
    args = parser.parse_args()
    study, seeds, pairs = Study(args.journal), range(args.seeds), {True: [], False: []}
    for table in args.tables:
        print(f"{Path(table).name}: mean held-out gain in points @ mean calls, over {args.seeds} seeds")
        rival, least = best_peer(study, seeds, table), least_budget(Recorded(Path(table), 0), Options(mutations=False))
        for judge, found in pairs.items():
            ours = np.array([study.over(seeds, own, table, b, judge) for b in (least, 50, 70, 100, 140, 200, 400)])
            found.append((ours, rival))
            print(f"  mapro, {'recorded' if judge else 'mute'} judge: {shown(ours)}; {overall_ratio(found[-1:])}")
    for judge, found in pairs.items():
        print(f"All tables, {'recorded' if judge else 'mute'} judge: {overall_ratio(found)}")


if __name__ == "__main__":
    main()
