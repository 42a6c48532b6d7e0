"""Compare the optimizers on the text worlds. Every result is simulated.

    python -m benchmarks.arena.simulated --journal FOLDER                 # tune the peers, and run all
    python -m benchmarks.arena.simulated --journal FOLDER --only mapro    # against the peers in the journal
    python -m benchmarks.arena.simulated --journal FOLDER --ablations
    python -m benchmarks.arena.simulated --worlds upstream --trace 1000

`mapro` is always run afresh. The peers' outcomes are kept in the journal, so take a new folder when a world changes.
"""

import argparse
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.arena.run import setting
from benchmarks.arena.worlds import report
from benchmarks.arena.worlds.catalog import WORLDS
from benchmarks.arena.worlds.study import FIRST_TUNING_SEED, PEERS, Outcome, Settings, Study, run_once
from benchmarks.arena.worlds.trace import print_step
from benchmarks.arena.worlds.world import World

ABLATIONS = {
    "upstream_blame": False,
    "targeted_trials": False,
    "unrun_rows": False,
    "judge": False,
    "always_judge": True,
    "handoff_effects": False,
}


def main(argv: Sequence[str] | None = None) -> None:
    parser = _parser()
    args = parser.parse_args(argv)
    worlds, settings = [WORLDS[name] for name in args.worlds], dict(args.set)
    if args.trace is not None:
        for world in worlds:
            print(f"Simulated. {world.name}, seed {args.trace}. What stands in brackets is hidden from the search.")
            run_once(world, args.trace, "mapro", settings, partial(print_step, world))
        return
    if not args.journal:
        parser.error("give a folder for the peers' outcomes with --journal")

    first = 0 if args.reporting else FIRST_TUNING_SEED
    seeds = range(first, first + args.seeds)
    study = Study(args.journal, runs_missing=not args.only)
    peers = {world: _peers(study, world, seeds, afresh=args.only) for world in worlds}

    def contests(options: Settings) -> list[report.Contest]:
        ours = _run_ours(worlds, seeds, options, args.jobs)
        return [report.Contest(world, ours[world], peers[world]) for world in worlds]

    print(f"Simulated, on the {'reporting' if args.reporting else 'tuning'} seeds {seeds[0]} to {seeds[-1]}.\n")
    found = contests(settings)
    print(report.scores_table(found, PEERS), report.targets_table(found), sep="\n")
    print(report.safety_table(found), report.profile_table(found), sep="\n")
    if args.ablations is not None:
        switches = {name: ABLATIONS[name] for name in args.ablations or ABLATIONS}
        variants = {f"{name}={value}": contests(settings | {name: value}) for name, value in switches.items()}
        print(report.ablation_table({"as they are": found} | variants))
    for world in (world for world in worlds if not world.control):
        missing = ", ".join(name for name in PEERS if name not in peers[world])
        gaps = f" The journal lacks {missing} for these seeds." if missing else ""
        caps = f"${settings.get('dollars', world.dollars):g} and {settings.get('calls', world.calls)} calls"
        print(f"{world.name}: mapro has {caps}, peers ${world.peer_dollars:g}, gepa {study.tuned_gepa(world)}.{gaps}")


def _peers(study: Study, world: World, seeds: Sequence[int], afresh: Sequence[str]) -> dict[str, list[Outcome]]:
    if world.control:
        return {}
    return {name: outcomes for name in PEERS if (outcomes := study.peer(world, name, seeds, name in afresh))}


def _run_ours(
    worlds: Sequence[World], seeds: Sequence[int], settings: Settings, jobs: int
) -> dict[World, list[Outcome]]:
    run = partial(run_once, optimizer="mapro", settings=settings)
    each_world, each_seed = zip(*product(worlds, seeds), strict=True)
    if jobs == 1:
        outcomes = list(map(run, each_world, each_seed))
    else:
        with ProcessPoolExecutor(jobs) as processes:
            outcomes = list(processes.map(run, each_world, each_seed))
    return {world: outcomes[place * len(seeds) : (place + 1) * len(seeds)] for place, world in enumerate(worlds)}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--journal", type=Path, help="the folder for the peers' outcomes")
    add("--worlds", nargs="+", choices=WORLDS, default=list(WORLDS))
    add("--seeds", type=int, default=5, help="how many")
    add("--reporting", action="store_true", help=f"use the seeds from 0, not the tuning seeds from {FIRST_TUNING_SEED}")
    add("--only", nargs="+", choices=("mapro", *PEERS), default=[], help="run these afresh, and no other peer")
    add("--set", type=setting, action="append", default=[], metavar="NAME=JSON", help="an option, dollars or calls")
    add("--ablations", nargs="*", choices=ABLATIONS, help="also run mapro with each of these switched; default: all")
    add("--trace", type=int, metavar="SEED", help="print the steps, faults and evidence of one run, and no table")
    add("--jobs", type=int, default=1, help="processes for the runs of mapro")
    return parser


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
