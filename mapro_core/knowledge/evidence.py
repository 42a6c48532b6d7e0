"""What the sightings of a refinement add up to."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from mapro_core.knowledge.records import Harvest, Sighting
from mapro_core.search.records import Estimate
from mapro_core.search.statistics import Z
from mapro_core.wording import counted

Verdict = Literal["helped", "hurt", "unclear"]

RECURRING = 2


class Seen(NamedTuple):
    """A sighting, and the run that it is from."""

    run: str
    harvest: Harvest
    sighting: Sighting


@dataclass(frozen=True)
class Effect:
    """The pooled effect on the score. `error` is the mean's standard error."""

    mean: float
    error: float
    measurements: int

    @property
    def interval(self) -> tuple[float, float]:
        return _possible(self.mean - Z * self.error), _possible(self.mean + Z * self.error)

    @property
    def verdict(self) -> Verdict:
        low, high = self.interval
        if low > 0:
            return "helped"
        return "hurt" if high < 0 else "unclear"

    def __str__(self) -> str:
        low, high = self.interval
        return f"{100 * self.mean:+.1f} points ({100 * low:+.1f} to {100 * high:+.1f})"


@dataclass(frozen=True)
class Evidence:
    """Counts of the mutations that added the text, but for `deleted`: the adopted ones that took it out."""

    proposed: int = 0
    accepted: int = 0
    vetoed: int = 0
    adopted: int = 0
    deleted: int = 0
    seeded: int = 0
    runs: int = 0
    effect: Effect | None = None
    fixed: int = 0
    failing: int = 0
    broke: int = 0
    passing: int = 0

    @property
    def rows(self) -> str:
        """Its record on the rows that it was tried on."""
        if not self.failing + self.passing:
            return ""
        return f"Fixed {self.fixed} of {self.failing} failing rows, and broke {self.broke} of {self.passing} passing."

    @property
    def recurrence(self) -> int:
        return self.proposed + self.deleted

    @property
    def counts(self) -> str:
        counts = f"Proposed {self.proposed}, accepted {self.accepted}, adopted {self.adopted}, vetoed {self.vetoed}"
        deleted = f", deleted {self.deleted}" if self.deleted else ""
        seeded = f" Seeded from this entry: {self.seeded}." if self.seeded else ""
        return f"{counts}{deleted}, in {counted(self.runs, 'run')}.{seeded}"

    def __str__(self) -> str:
        return " ".join(filter(None, (self.counts, self.rows, f"Effect: {self.effect or 'not measured'}.")))


def weigh(seen: Sequence[Seen]) -> Evidence:
    if not seen:
        return Evidence()
    added = [each.sighting for each in seen if not each.sighting.deleted]
    outcomes = [sighting.outcome for sighting in added]
    trials = {sighting.trial or place: sighting for place, sighting in enumerate(added)}.values()
    return Evidence(
        proposed=len(added),
        accepted=outcomes.count("accepted") + outcomes.count("adopted"),
        vetoed=outcomes.count("vetoed"),
        adopted=outcomes.count("adopted"),
        deleted=sum(each.sighting.deleted and each.sighting.outcome == "adopted" for each in seen),
        seeded=sum(sighting.seeded_by is not None for sighting in added),
        runs=len({each.run for each in seen}),
        effect=pooled_effect(seen),
        fixed=sum(sighting.fixed for sighting in trials),
        failing=sum(sighting.failing for sighting in trials),
        broke=sum(sighting.broke for sighting in trials),
        passing=sum(sighting.passing for sighting in trials),
    )


def unwanted(seen: Sequence[Seen]) -> bool:
    """Whether the text was vetoed or deleted again and again, and more often than it was adopted."""
    fates = Counter((each.sighting.deleted, each.sighting.outcome) for each in seen)
    against = fates[False, "vetoed"] + fates[True, "adopted"]
    return against >= RECURRING and against > fates[False, "adopted"]


def pooled_effect(seen: Iterable[Seen]) -> Effect | None:
    found = pooled((each, each.sighting.effect) for each in seen)
    return found and replace(found, mean=_possible(found.mean))


def pooled(readings: Iterable[tuple[Seen, Estimate | None]]) -> Effect | None:
    """DerSimonian and Laird's random-effects mean: a refinement need not be worth the same everywhere."""
    measured = [(each.sighting.trial or (each.run, each.sighting), reading) for each, reading in readings if reading]
    # Of the readings of one trial, the surest is kept.
    effects = dict(sorted(measured, key=lambda pair: (-pair[1].sd, pair[1].mean))).values()
    if not effects:
        return None

    def pool(between: float) -> tuple[float, list[float]]:
        weights = [1 / (effect.sd**2 + between) for effect in effects]
        return sum(w * effect.mean for w, effect in zip(weights, effects, strict=True)) / sum(weights), weights

    mean, weights = pool(0.0)
    excess = sum(w * (e.mean - mean) ** 2 for w, e in zip(weights, effects, strict=True)) - (len(effects) - 1)
    scale = sum(weights) - sum(w * w for w in weights) / sum(weights)
    between = max(0.0, excess / scale) if len(effects) > 1 else 0.0
    mean, weights = pool(between)
    return Effect(mean, sum(weights) ** -0.5, len(effects))


def breakdown(seen: Sequence[Seen]) -> list[tuple[str, str, Evidence]]:
    """The evidence for each role, task and model, the most seen of each kind first."""
    aspects: dict[str, Callable[[Seen], str]] = {
        "role": lambda each: each.sighting.agent,
        "task": lambda each: each.harvest.task,
        "model": lambda each: each.sighting.model,
    }
    return [
        (aspect, name, weigh([each for each in seen if name_of(each) == name]))
        for aspect, name_of in aspects.items()
        for name, _ in Counter(map(name_of, seen)).most_common()
    ]


def _possible(effect: float) -> float:
    """A noisy estimate can pass the most that a score can change."""
    return min(1.0, max(-1.0, effect))
