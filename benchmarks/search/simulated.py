"""Simulated worlds: held-out gain per call against gepa and the paper's method, harm, and ablations.

python -m benchmarks.search.simulated
"""

import numpy as np

from benchmarks.search import peers
from benchmarks.search.harness import least_budget, run
from benchmarks.search.study import TUNING_SEEDS, Curve, Study, arguments, overall_ratio, shown
from benchmarks.search.worlds import JUDGES, SHAPES, Evolving
from mapro_core.search.task import Options

MARKS = (1000, 2000, 4000)
DEFAULT_CAP = 2000
ORDINARY = ("chain4", "chain8", "swarm7")
GEPA_SETTINGS = [{"validation": v, "selector": s} for v in (12, 25, 50) for s in ("round_robin", "all")]
PAPER_SETTINGS = [{"validation_rows": v, "patience": p} for v, p in ((6, 99), (12, 99), (12, 3), (25, 99))]
ABLATIONS = {
    "whole": {},
    "no judge": {"judge": False},
    "no hand-off effects": {"handoff_effects": False},
    "no demonstrations": {"demonstrations": False},
}


def own(seed: int, shape: str, judge: str, budget: int, options: dict) -> list[float]:
    outcome = run(Evolving(SHAPES[shape], JUDGES[judge], seed), Options(seed=seed, **options), budget)
    return [outcome.calls, outcome.gain]


def gepa(seed: int, shape: str, settings: dict) -> list[list[float]]:
    outcomes = peers.at_marks(peers.gepa, Evolving(SHAPES[shape], 0, seed), MARKS, seed, **settings)
    return [[outcome.calls, outcome.gain] for outcome in outcomes]


def our_curve(study: Study, seeds: range, shape: str, judge: str, enough: float) -> Curve:
    """Double the budget from the least that is accepted, to the default cap, and on until the peers are passed."""
    least = least_budget(Evolving(SHAPES[shape], 0, 0), Options())
    points = []
    for budget in (least, *(b for b in (125, 250, 500, *MARKS) if b > 1.2 * least)):
        if budget <= DEFAULT_CAP or points[-1][:, 1].mean() < enough:
            points.append(study.over(seeds, own, shape, judge, budget, {}))
    return np.array(points)


def tuned_gepa(study: Study, seeds: range, shape: str) -> Curve:
    best = max(GEPA_SETTINGS, key=lambda s: study.over(TUNING_SEEDS, gepa, shape, s)[:, :, 1].mean())
    curve = study.over(seeds, gepa, shape, best).swapaxes(0, 1)
    print(f"{shape:9} gepa {best}: {shown(curve)}")
    return curve


def tuned_paper(study: Study, seeds: range, shape: str, judge: str) -> Curve:
    def curve(chosen: range, settings: dict, marks: tuple[int, ...]) -> Curve:
        return np.array([study.over(chosen, own, shape, judge, b, {"method": "paper", **settings}) for b in marks])

    best = max(PAPER_SETTINGS, key=lambda s: curve(TUNING_SEEDS, s, MARKS[1:2])[:, :, 1].mean())
    found = curve(seeds, best, MARKS)
    print(f"{shape:9} {judge:5} paper {best}: {shown(found)}; harmed {(found[1, :, 1] <= -2).mean():.0%}")
    return found


def compare_with_peers(study: Study, seeds: range) -> None:
    pairs: dict[tuple[str, str], list[tuple[Curve, Curve]]] = {}
    for shape in ORDINARY:
        rivals = {"gepa": tuned_gepa(study, seeds, shape)}
        for judge in ("good", "fair", "weak"):
            rivals["paper"] = tuned_paper(study, seeds, shape, judge)
            enough = max(curve[:, :, 1].mean(axis=1).max() for curve in rivals.values())
            ours = our_curve(study, seeds, shape, judge, enough)
            print(f"{shape:9} {judge:5} mapro: {shown(ours)}")
            for name, curve in rivals.items():
                pairs.setdefault((judge, name), []).append((ours, curve))
    for (judge, name), found in pairs.items():
        print(f"{judge} judge, {name}'s calls over ours: {overall_ratio(found)}")


def harm(study: Study, seeds: range) -> None:
    cells = {(s, j): study.over(seeds, own, s, j, DEFAULT_CAP, {})[:, 1] for s in SHAPES for j in JUDGES}
    for shape in SHAPES:
        line = (f"{j} {cells[shape, j].mean():.1f} ({(cells[shape, j] <= -2).mean():.0%})" for j in JUDGES)
        print(f"{shape:9} gain (harmed) at a cap of {DEFAULT_CAP}:", ", ".join(line))
    harmed = [(gains <= -2).mean() for gains in cells.values()]
    print(f"Ended 2 or more points down: {np.mean(harmed):.1%} pooled, {max(harmed):.1%} in the worst cell")


def ablations(study: Study, seeds: range) -> None:
    methods = {name: {"method": name} for name in ("direct", "tpe", "evoprompt", "promptbreeder")}
    for name, options in (ABLATIONS | methods).items():
        gains = {s: study.over(seeds, own, s, "fair", 1000, options)[:, 1].mean() for s in ("chain4", "together")}
        print(f"{name}, fair judge, 1,000 calls:", ", ".join(f"{s} {gain:.1f}" for s, gain in gains.items()))


def main() -> None:
    args = arguments(__doc__).parse_args()
    study = Study(args.journal)
    print(f"SIMULATED. Mean held-out gain in points @ mean calls, over {args.seeds} seeds.")
    for part in (compare_with_peers, harm, ablations):
        part(study, range(args.seeds))


if __name__ == "__main__":
    main()
