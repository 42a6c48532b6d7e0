"""What a knowledge base saves a new run, on simulated tasks: python -m benchmarks.knowledge

Five earlier runs on tasks of the new task's family fill one half of the base, and five on another family the other.
Standing in for a person, a rule approves each role's three most promising recurring suggestions from each half.
"""

import argparse
import json
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.knowledge_world import Family, WithLessons
from benchmarks.search.harness import run, task_for
from mapro_core.knowledge.curating import amend
from mapro_core.knowledge.fitting import prior_from, refinements_for
from mapro_core.knowledge.grouping import regrouped
from mapro_core.knowledge.harvest import sightings
from mapro_core.knowledge.lessons import lessons_of
from mapro_core.knowledge.records import Base, Harvest
from mapro_core.search.steering import Steering
from mapro_core.search.task import Options, Refinement

BUDGET, EARLIER_RUNS, APPROVED_A_ROLE, SEEDS_A_FAMILY = 2000, 5, 3, 6
WORLDS = {"small lessons": False, "gaps": True}
COMPARISONS = {
    "half irrelevant, half the calls": "cold",
    "cold, half the calls": "cold",
    "wholly irrelevant": "cold",
    "harmful": "cold on the reversed task",
}


def earlier_runs(family: Family) -> Base:
    harvests = {}
    for number in range(EARLIER_RUNS):
        seed = 10**6 + 100 * family.seed + 50 * family.ours + number
        world, options = WithLessons(family, seed), Options(seed=seed)
        seen = sightings(
            task_for(world, options, BUDGET), run(world, options, BUDGET).history, Steering(), lambda _: ""
        )
        harvests[str(seed)] = Harvest(str(seed), True, 0, tuple(seen))
    return regrouped(Base(harvests=harvests))


def approved(base: Base, world: WithLessons) -> tuple[Refinement, ...]:
    recurring = {key: lesson for key, lesson in lessons_of(base).items() if lesson.recurs}
    roles: dict[str, list[str]] = {}
    for role in world.names:
        priors = {
            key: prior_from([e for e in each.seen if e.sighting.agent == role]) for key, each in recurring.items()
        }
        for _, key in sorted((-prior.mean, key) for key, prior in priors.items() if prior)[:APPROVED_A_ROLE]:
            roles.setdefault(key, []).append(role)
    for key, names in roles.items():
        base = amend(base, [recurring[key]], status="approved", roles=tuple(names))
    return refinements_for(lessons_of(base).values(), world.pipeline, simulated=True)


def measure(family: Family) -> list[dict[str, tuple[float, int]]]:
    """The gain and the calls of each kind of run, for each of the family's seeds."""
    sample = WithLessons(family, 0)
    relevant = approved(earlier_runs(family), sample)
    irrelevant = approved(earlier_runs(Family(family.seed, family.gaps, ours=False)), sample)

    def trial(seed: int, budget: int, base: tuple[Refinement, ...] = (), sign: int = 1) -> tuple[float, int]:
        outcome = run(WithLessons(family, seed, sign), Options(seed=seed), budget, base)
        return outcome.gain, outcome.calls

    return [
        {
            "cold": cold,
            "cold, half the calls": trial(seed, cold[1] // 2),
            "half irrelevant, half the calls": trial(seed, cold[1] // 2, (*irrelevant, *relevant)),
            "wholly irrelevant": trial(seed, BUDGET, irrelevant),
            "cold on the reversed task": trial(seed, BUDGET, sign=-1),
            "harmful": trial(seed, BUDGET, relevant, sign=-1),
        }
        for seed in range(SEEDS_A_FAMILY * family.seed, SEEDS_A_FAMILY * (family.seed + 1))
        for cold in [trial(seed, BUDGET)]
    ]


def kept(family: Family, folder: Path | None) -> list[dict[str, tuple[float, int]]]:
    if folder is None:
        return measure(family)
    if not (file := folder / f"{family.seed}-{family.gaps}.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(measure(family)), encoding="utf-8")
    return json.loads(file.read_text(encoding="utf-8"))


def report(name: str, families: list[list[dict[str, tuple[float, int]]]]) -> None:
    """The interval is a bootstrap over families, as the seeds of one share their base."""
    figures = {kind: np.array([[seed[kind] for seed in family] for family in families]) for kind in families[0][0]}
    print(f"\nSimulated, {name}: {len(families) * SEEDS_A_FAMILY} seeds")
    for kind, values in figures.items():
        line = f"  {kind:<34} gain {values[..., 0].mean():5.1f} points in {values[..., 1].mean():5.0f} calls"
        if kind in COMPARISONS:
            ahead = (values - figures[COMPARISONS[kind]])[..., 0].mean(axis=1)
            draws = np.random.default_rng(0).choice(ahead, (5000, len(ahead))).mean(axis=1)
            low, high = np.percentile(draws, [2.5, 97.5])
            line += f", {ahead.mean():+.1f} against cold ({low:+.1f} to {high:+.1f})"
        print(line)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--families", type=int, default=10, help=f"each has its own base and {SEEDS_A_FAMILY} seeds")
    parser.add_argument("--first", type=int, default=0, help="the first family; tune on 100 and up")
    parser.add_argument("--keep", type=Path, help="a folder for results so far, to go on after an interruption")
    parser.add_argument("--processes", type=int, default=2)
    options = parser.parse_args()
    numbers = range(options.first, options.first + options.families)
    with ProcessPoolExecutor(options.processes) as pool:
        jobs = {key: pool.submit(kept, Family(*key), options.keep) for key in product(numbers, WORLDS.values())}
        for name, gaps in WORLDS.items():
            report(name, [jobs[number, gaps].result() for number in numbers])


if __name__ == "__main__":
    main()
