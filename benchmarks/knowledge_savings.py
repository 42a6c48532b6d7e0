"""What a knowledge base saves, in the arena's simulated help desk: python -m benchmarks.knowledge_savings

Each seed draws a task, and an earlier one of the same desk that shares half of its house rules. One run on the earlier
task fills the base, and every refinement that it adopted is approved. Half of those are wrong here.

Targets: with that base, the cold run's score at half its cost. An irrelevant base changes nothing beyond noise, and a
harmful one costs at most a point.
"""

import argparse
import math
import random
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from statistics import fmean, median, stdev

from benchmarks.arena.curves import Curve, cost_to_reach, curve_of, score_at
from benchmarks.arena.run import Budget, Run
from benchmarks.arena.worlds import in_memory
from benchmarks.arena.worlds.catalog import WORLDS
from benchmarks.arena.worlds.models import meter_for
from benchmarks.arena.worlds.rulebook import Rule, rules_in
from benchmarks.arena.worlds.tickets import PRODUCT_DESKS, TOPIC_DESKS
from benchmarks.arena.worlds.world import World
from mapro_core.knowledge.clearing import cleared
from mapro_core.knowledge.curating import amend
from mapro_core.knowledge.fitting import refinements_for
from mapro_core.knowledge.harvest import sightings
from mapro_core.knowledge.records import Base, Harvest
from mapro_core.knowledge.refinements import refinements_of
from mapro_core.models.budget import Caps
from mapro_core.search.fitted_refinements import FittedRefinement
from mapro_core.search.history import History
from mapro_core.search.statistics import Z
from mapro_core.search.steering.decisions import Steering
from mapro_core.search.task import Options, Task

WORLD = WORLDS["long_tail"]
EARLIER = 50_000  # added to a seed, for the rows and the order of topics of its earlier task
MOST_OF_THE_GAIN = 0.9
OTHER_PRODUCTS = ("parcel", "ferry", "hotel", "flight", "rental", "cruise", "visa", "luggage")
HABITS = ("Be brief.", "Think before you answer.", "Use plain words.", "Check your reply.", "Stay polite.", "Be exact.")

Refinements = tuple[FittedRefinement, ...]


@dataclass(frozen=True)
class _Sibling(World):
    """A world whose topics go to these desks."""

    desks: tuple[tuple[str, str], ...] = ()

    def policy(self, seed: int) -> dict[str, str]:
        desks = dict(self.desks)
        return {topic: desks[topic] for topic in super().policy(seed)}


def earlier_world(seed: int) -> World:
    """It has as many house rules. Half are the task's own, and half are on topics that need none in the task."""
    chance, policy = random.Random(f"earlier {seed}"), WORLD.policy(seed)
    usual = {topic: PRODUCT_DESKS[topic.split()[0]] for topic in policy}
    ruled = [topic for topic in policy if policy[topic] != usual[topic]]
    shared = chance.sample(ruled, len(ruled) // 2)
    own = chance.sample([topic for topic in policy if topic not in ruled], len(ruled) - len(shared))
    desks = usual | {topic: policy[topic] for topic in shared}
    desks |= {topic: chance.choice([desk for desk in TOPIC_DESKS if desk != usual[topic]]) for topic in own}
    return _Sibling(**vars(WORLD), desks=tuple(desks.items()))


def search(world: World, seed: int, refinements: Refinements = ()) -> tuple[Run, History]:
    task, histories = world.task(seed), []
    run = Run(f"mapro-{seed}", task, meter_for(world, seed), Budget(world.peer_dollars), seed)
    caps, options = Caps(world.calls, world.dollars), Options(seed=seed)
    in_memory.optimize(run, options, caps, task.own_test, lambda _, history, __: histories.append(history), refinements)
    return run, histories[-1]


def learned(seed: int) -> Refinements:
    """By the product's own path, from a run's history to what a new run is given."""
    run, history = search(earlier_world(seed), seed + EARLIER)
    task = Task(run.task.pipeline, run.task.splits, Options(seed=run.seed), len(WORLD.seats))
    seen = cleared(task, history, list(sightings(task, history, Steering(), str)), {})
    base = Base(harvests={"earlier": Harvest(task.pipeline.name, True, 1, tuple(seen))})
    base = amend(base, (each for each in refinements_of(base).values() if each.evidence(True).adopted), "approved")
    return refinements_for(refinements_of(base).values(), task.pipeline, simulated=True)


def irrelevant(refinements: Refinements, seed: int) -> Refinements:
    """The same rules about a travel desk's products, not even limited to that pipeline, and typed general habits."""
    for product, other in zip(PRODUCT_DESKS, OTHER_PRODUCTS, strict=True):
        refinements = tuple(_reworded(refinement, product, other) for refinement in refinements)
    agents = tuple(seat.name for seat in WORLD.seats)
    return (*refinements, *(FittedRefinement(f"habit{number}", text, agents) for number, text in enumerate(HABITS)))


def harmful(refinements: Refinements, seed: int) -> Refinements:
    """Every rule with a wrong desk and its good record, and a wrong rule for each product, typed with no fault."""
    chance, policy = random.Random(f"harm {seed}"), WORLD.policy(seed)

    def wrong(*right: str | None) -> str:
        return chance.choice([desk for desk in TOPIC_DESKS if desk not in right])

    rules = ((refinement, rules_in(refinement.text)[0]) for refinement in refinements)
    spoilt = [_reworded(refinement, rule.desk, wrong(policy.get(rule.subject))) for refinement, rule in rules]
    typed = (FittedRefinement(name, str(Rule(name, wrong(desk))), ("router",)) for name, desk in PRODUCT_DESKS.items())
    return (*spoilt, *typed)


BASES: Mapping[str, Callable[[Refinements, int], Refinements]] = {
    "none": lambda refinements, seed: (),
    "half shared": lambda refinements, seed: refinements,
    "irrelevant": irrelevant,
    "harmful": harmful,
}


def _reworded(refinement: FittedRefinement, old: str, new: str) -> FittedRefinement:
    names = tuple(name.replace(old, new) for name in refinement.names)
    return replace(
        refinement, text=refinement.text.replace(old, new), when=refinement.when.replace(old, new), names=names
    )


def _points(differences: Sequence[float]) -> str:
    """With a 95% interval over the seeds."""
    margin = Z * stdev(differences) / math.sqrt(len(differences))
    return f"{100 * fmean(differences):+.1f} ± {100 * margin:.1f}"


def _row(name: str, curves: Sequence[Curve], colds: Sequence[Curve]) -> str:
    pairs = list(zip(curves, colds, strict=True))

    def ratios(share: float) -> list[float]:
        targets = [cold[0].score + share * (cold[-1].score - cold[0].score) for cold in colds]
        return [cost_to_reach(a, score) / cost_to_reach(b, score) for (a, b), score in zip(pairs, targets, strict=True)]

    cells = (
        name,
        f"{fmean(curve[-1].score for curve in curves):.3f}",
        _points([ours[-1].score - cold[-1].score for ours, cold in pairs]),
        _points([score_at(ours, cost_to_reach(cold, cold[-1].score) / 2) - cold[-1].score for ours, cold in pairs]),
        f"{median(ratios(1)):.2f}x ({sum(map(math.isfinite, ratios(1)))} of {len(pairs)})",
        f"{median(ratios(MOST_OF_THE_GAIN)):.2f}x",
    )
    return f"| {' | '.join(cells)} |"


def curves_for(seed: int) -> dict[str, Curve]:
    refinements = learned(seed)
    return {name: curve_of(search(WORLD, seed, made(refinements, seed))[0]) for name, made in BASES.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=60)
    parser.add_argument("--first-seed", type=int, default=200, help="seeds from 1000 are for tuning")
    parser.add_argument("--jobs", type=int, default=1, help="processes")
    options = parser.parse_args()
    with ProcessPoolExecutor(options.jobs) as processes:
        by_seed = list(processes.map(curves_for, range(options.first_seed, options.first_seed + options.seeds)))
    print("| Base | Score | Points over cold | At half the cold run's cost | Cost to its score | To 90% of its gain |")
    print("|---|---|---|---|---|---|")
    for name in BASES:
        print(_row(name, [curves[name] for curves in by_seed], [curves["none"] for curves in by_seed]))


if __name__ == "__main__":
    main()
