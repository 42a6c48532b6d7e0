"""Simulated tasks on which the same lessons recur. Every result from here is simulated.

This is the search benchmark's chain of four with a fair judge, but a prompt is a list of sentences, each of which
shifts skill and style as an edit does there. Half of the mutator's edits are one-offs, and half are one of a set of
lessons, in any of its wordings. Tasks of one family partly agree on what each lesson does for each role.
"""

import math
import zlib
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.grouping import EDITS, labelled
from benchmarks.search.worlds import JUDGES, SHAPES, Evolving, Version
from mapro_core.pipeline.graph import Agent
from mapro_core.search.edits import sentences
from mapro_core.search.lab import MutationCase, Proposal
from mapro_core.search.records import Edit

LESSON_SHARE = 0.5
RELATED = 0.8  # the correlation of a lesson's effect on one task with its effect in the family
GAPS, GAP = 2, 1.0  # with gaps, each agent starts without two lessons, and each is worth this much skill


def _lessons(name: str) -> dict[str, list[str]]:
    wordings: dict[str, list[str]] = {}
    for text, label in labelled(EDITS / name).items():
        wordings.setdefault(label, []).append(text)
    return {label: texts for label, texts in wordings.items() if len(texts) > 1}


OURS = _lessons("held_out.yaml")
OTHERS = {label: texts for label, texts in _lessons("tuning.yaml").items() if label not in OURS}
LABELS = {text: label for label, texts in (OURS | OTHERS).items() for text in texts}


@dataclass(frozen=True)
class Family:
    """Tasks that share lessons. Those of a family that is not `ours` are other sentences."""

    seed: int
    gaps: bool
    ours: bool = True

    @property
    def lessons(self) -> dict[str, list[str]]:
        return OURS if self.ours else OTHERS


def _rng(*parts: object) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(repr(parts).encode()))


class WithLessons(Evolving):
    """One task of a family. With `sign` -1, what helps in the rest of the family hurts here."""

    def __init__(self, family: Family, seed: int, sign: int = 1) -> None:
        super().__init__(SHAPES["chain4"], JUDGES["fair"], seed)
        self.family, self.sign = family, sign
        self.gaps = {name: self._gaps(name) for name in self.names}
        starts = {agent.name: self.versions[agent.prompt] for agent in self.pipeline.agents}
        self.versions = _Versions(self)
        for name, start in starts.items():
            lacking = GAP * len(self.gaps[name]) * (sign > 0)
            self.versions[f"Act as {name}."] = replace(start, skill=start.skill - lacking)
        self.pipeline = replace(self.pipeline, agents=tuple(Agent(name, f"Act as {name}.") for name in self.names))

    def _gaps(self, agent: str) -> set[str]:
        usual = _rng(self.family, agent).choice(list(self.family.lessons), GAPS * self.family.gaps, replace=False)
        return {str(label) for label in usual if _rng(self.seed, agent, str(label)).random() < RELATED}

    def extended(self, prompt: str) -> Version:
        """The version that a prompt's last sentence makes of the rest. A lesson said twice counts once."""
        first, *earlier, last = sentences(prompt)
        old, label, agent = self.versions[" ".join((first, *earlier))], LABELS.get(last, last), first.split()[-1][:-1]
        if label in (LABELS.get(text) for text in earlier):
            return old
        own = _rng(self.seed, agent, label, "effect")
        shift = own.normal(size=5)
        if label in self.family.lessons:
            shared = _rng(self.family, agent, label).normal(size=5)
            shift = self.sign * RELATED * shared + math.sqrt(1 - RELATED**2) * shift
        skill = self.sign * GAP if label in self.gaps[agent] else self.DRIFT + self.STEP * shift[0]
        luck = self.LUCK_KEPT * old.luck + math.sqrt(1 - self.LUCK_KEPT**2) * own.normal(size=old.luck.shape)
        return Version(old.skill + skill, old.style + self.STYLE_STEP * shift[1:].reshape(2, 2), luck)

    def mutate(self, case: MutationCase) -> Proposal:
        """It takes no notice of advice, so the base acts only through the pools and the priors."""
        self.pay()
        if self.rng.random() >= LESSON_SHARE:
            return Proposal(Edit("add", new=f"Remark{self.seed}x{len(self.paid)}."))
        lessons = list(self.family.lessons.values())
        return Proposal(Edit("add", new=str(self.rng.choice(lessons[self.rng.integers(len(lessons))]))))


class _Versions(dict[str, Version]):
    def __init__(self, world: WithLessons) -> None:
        self.world = world

    def __missing__(self, prompt: str) -> Version:
        self[prompt] = self.world.extended(prompt)
        return self[prompt]
