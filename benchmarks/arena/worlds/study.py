"""Run an optimizer on a world, keep the peers' outcomes in a journal folder, and tune gepa."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from itertools import product
from pathlib import Path
from statistics import fmean, median
from typing import Any

from benchmarks.arena.curves import Curve, Point, cost_to_reach, held_out
from benchmarks.arena.peers import examples, gepa, one_request
from benchmarks.arena.run import Budget, Run
from benchmarks.arena.worlds import in_memory
from benchmarks.arena.worlds.in_memory import Searched, Watcher
from benchmarks.arena.worlds.models import meter_for
from benchmarks.arena.worlds.world import World, WorldTask
from mapro_core.models.budget import Caps
from mapro_core.search.task import Options

Settings = Mapping[str, Any]

PEERS = ("gepa", "one_request", "examples", "paper")
FIRST_TUNING_SEED = 1000
TUNING_SEEDS = range(FIRST_TUNING_SEED, FIRST_TUNING_SEED + 3)
GEPA_GRID = [
    {"minibatch": minibatch, "validation": validation, "selector": selector}
    for minibatch, validation, selector in product((25, 75, 150), (30, 100), ("round_robin", "all"))
]
"""A minibatch of 8 was tried on the first worlds, and was never chosen."""

PAPER_CALLS = 6000
NEARLY_BEST = 0.015
"""Tuning takes the cheapest of the settings that end this near to the best."""


@cache
def _task(world: World, seed: int) -> WorldTask:
    return world.task(seed)


@dataclass(frozen=True)
class Outcome:
    """`running_costs` has, for each point of the curve, what its prompts cost on 1,000 rows."""

    curve: Curve
    running_costs: Sequence[float]
    dollars: float
    calls: int
    unchanged: bool
    searched: Searched

    @property
    def start(self) -> float:
        return self.curve[0].score

    @property
    def score(self) -> float:
        return self.curve[-1].score


def run_once(world: World, seed: int, optimizer: str, settings: Settings, watch: Watcher | None = None) -> Outcome:
    """The product's settings are its `Options`, and `dollars` and `calls` for other caps than the world's."""
    task, meter = _task(world, seed), meter_for(world, seed)
    run = Run(f"{optimizer}-{seed}", task, meter, Budget(world.peer_dollars), seed)
    searched = Searched()
    if optimizer in ("mapro", "paper"):
        options = dict(settings)
        caps = Caps(options.pop("calls", world.calls), options.pop("dollars", world.dollars))
        searched = in_memory.optimize(run, Options(optimizer, seed, **options), caps, task.own_test, watch)
    else:
        peers: dict[str, Any] = {"gepa": gepa, "one_request": one_request, "examples": examples}
        peers[optimizer].optimize(run, **settings)
    results = [held_out(task, meter, pick.chosen) for pick in run.picks]
    return Outcome(
        [Point(pick.spend.dollars, fmean(result.scores)) for pick, result in zip(run.picks, results, strict=True)],
        [result.cost_per_1000_rows for result in results],
        run.search_spend.dollars,
        run.search_spend.agent_calls + run.search_spend.adviser_calls,
        run.picks[-1].chosen == task.start,
        searched,
    )


class Study:
    """With `runs_missing` off, an outcome that the journal lacks is left out and nothing is run."""

    def __init__(self, folder: Path, runs_missing: bool = True) -> None:
        self._folder = folder
        self._runs_missing = runs_missing

    def peer(self, world: World, name: str, seeds: Sequence[int], afresh: bool = False) -> list[Outcome]:
        """An outcome for every seed, or none."""
        settings: Settings | None = {}
        if name == "gepa":
            settings = self.tuned_gepa(world)
        elif name == "paper":
            settings = {"dollars": world.peer_dollars, "calls": PAPER_CALLS}
        return [] if settings is None else self._outcomes(world, name, settings, seeds, afresh)

    def tuned_gepa(self, world: World) -> Settings | None:
        tried = [(settings, self._outcomes(world, "gepa", settings, TUNING_SEEDS)) for settings in GEPA_GRID]
        if not all(outcomes for _, outcomes in tried):
            return None
        ends = [fmean(outcome.score for outcome in outcomes) for _, outcomes in tried]
        nearly_best = [entry for entry, end in zip(tried, ends, strict=True) if end >= max(ends) - NEARLY_BEST]
        return min(nearly_best, key=lambda entry: median(cost_to_reach(o.curve, o.score) for o in entry[1]))[0]

    def _outcomes(
        self, world: World, name: str, settings: Settings, seeds: Sequence[int], afresh: bool = False
    ) -> list[Outcome]:
        outcomes = []
        for seed in seeds:
            path = self._folder / world.name / f"{'-'.join(map(str, (name, *settings.values(), seed)))}.json"
            if afresh or (self._runs_missing and not path.exists()):
                _write(path, run_once(world, seed, name, settings))
            if not path.exists():
                return []
            outcomes.append(_read(path))
        return outcomes


def _write(path: Path, outcome: Outcome) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".draft")
    draft.write_text(json.dumps(asdict(outcome)), encoding="utf-8")
    draft.replace(path)


def _read(path: Path) -> Outcome:
    fields = json.loads(path.read_text(encoding="utf-8"))
    nested = {"curve": [Point(**point) for point in fields["curve"]], "searched": Searched(**fields["searched"])}
    return Outcome(**fields | nested)
