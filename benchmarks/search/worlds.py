"""Simulated pipelines whose prompts can be mutated without end. Every result from here is simulated.

A row passes when every agent and every hand-off does. An agent passes when its skill, less the row's difficulty
and plus its own luck on that row, clears zero; a hand-off passes likewise on how well two styles fit. An edit
shifts skill and style and redraws part of the luck. The judge sees skill and fit through noise, which is fixed
for a given probe row and output, so asking again without a new probe teaches nothing.
"""

import math
import zlib
from dataclasses import dataclass

import numpy as np

from benchmarks.search.harness import World
from mapro_core.data.rows import Row
from mapro_core.execution.rollout import Rollout, Turn
from mapro_core.pipeline.graph import Agent, Pipeline
from mapro_core.search.lab import BlameCase, HandoffCase, MutationCase, PoolCase, Proposal, Ruling
from mapro_core.search.records import Edit, Example

ROWS, HELD_OUT = 100, 600
JUDGES = {"good": 0.4, "fair": 1.0, "weak": 2.0, "blind": 20.0}
"""The judge's noise; it then correlates about 0.8, 0.5, 0.3 and 0 with an edit's effect on skill."""


@dataclass(frozen=True)
class Shape:
    edges: tuple[tuple[int, int], ...]
    length_bias: float = 0.0
    coupled: bool = False


def _chain(agents: int) -> tuple[tuple[int, int], ...]:
    return tuple((i, i + 1) for i in range(agents - 1))


SHAPES = {
    "chain4": Shape(_chain(4)),
    "chain8": Shape(_chain(8)),
    "swarm7": Shape((*((i, j) for i in range(3) for j in range(3, 6)), *((j, 6) for j in range(3, 6)))),
    # The judge adds this much for each added sentence, and each added sentence costs a little skill.
    "wordy": Shape(_chain(4), length_bias=1.5),
    # The middle hand-off has a better convention, which hurts unless both of its agents switch to it.
    "together": Shape(_chain(4), coupled=True),
}


@dataclass(frozen=True)
class Version:
    skill: float
    style: np.ndarray
    luck: np.ndarray
    length: int = 0
    switched: bool = False


class Evolving(World):
    DRIFT, STEP, LUCK_KEPT, STYLE_STEP = -0.1, 0.6, 0.85, 0.2

    def __init__(self, shape: Shape, noise: float, seed: int) -> None:
        super().__init__()
        self.shape, self.noise, self.seed = shape, noise, seed
        self.rng = rng = np.random.default_rng(seed)
        count = max(j for _, j in shape.edges) + 1
        self.names = [f"a{i}" for i in range(count)]
        self.upstream = [{i} for i in range(count)]
        for i, j in sorted(shape.edges):
            self.upstream[j] |= self.upstream[i]
        self.ease = 1.2 + np.log(count + len(shape.edges)) - rng.normal(size=ROWS + HELD_OUT)
        self.versions: dict[str, Version] = {}
        starts = [
            self._name(Version(rng.normal(0, 0.8), rng.normal(0, 0.4, (2, 2)), rng.normal(size=(3, ROWS + HELD_OUT))))
            for _ in self.names
        ]
        edges = tuple((self.names[i], self.names[j]) for i, j in shape.edges)
        self.pipeline = Pipeline("simulated", tuple(map(Agent, self.names, starts)), edges, self.names[-1])
        self.rows = tuple(Row(str(i), {"input": str(i)}) for i in range(ROWS))
        self._passes: dict[tuple[str, ...], np.ndarray] = {}

    def _name(self, version: Version) -> str:
        self.versions[text := f"Version {len(self.versions)}."] = version
        return text

    def _fit(self, source: int, above: Version, below: Version) -> float:
        fit = 1 - float(((above.style[0] - below.style[1]) ** 2).sum())
        if self.shape.coupled and source == 1:
            fit += (-2.0, -3.0, 1.0)[above.switched + below.switched]
        return fit

    def passes(self, prompts: dict[str, str]) -> np.ndarray:
        texts = tuple(prompts[name] for name in self.names)
        if texts not in self._passes:
            chosen = [self.versions[text] for text in texts]
            margins = [version.skill + 1.7 * version.luck[0] for version in chosen]
            margins += [
                self._fit(i, chosen[i], chosen[j]) + 1.2 * (chosen[i].luck[1] + chosen[j].luck[2])
                for i, j in self.shape.edges
            ]
            self._passes[texts] = np.min(margins, axis=0) + self.ease > 0
        return self._passes[texts]

    def held_out(self, prompts: dict[str, str]) -> float:
        return float(self.passes(prompts)[ROWS:].mean())

    def probe(self, prompts: dict[str, str], row: Row, agent: str) -> Turn:
        for i in self.upstream[self.names.index(agent)]:
            self._call(prompts, row, i)
        return Turn(agent, row.id, f"{row.id}|{prompts[agent]}")

    def _call(self, prompts: dict[str, str], row: Row, i: int) -> Turn:
        self.pay((i, row.id, *(prompts[self.names[a]] for a in sorted(self.upstream[i]))))
        return Turn(self.names[i], row.id, f"{row.id}|{prompts[self.names[i]]}")

    def rollout(self, prompts: dict[str, str], row: Row) -> Rollout:
        turns = tuple(self._call(prompts, row, i) for i in range(len(self.names)))
        return Rollout(row.id, turns, "", float(self.passes(prompts)[int(row.id)]))

    def _judged(self, worth: float, *seen: str) -> float:
        """Box and Muller's transform of a hash, as seeding a generator for each cell is slow."""
        code = (zlib.crc32(repr((self.seed, seen)).encode()) + 1) * 0x9E3779B97F4A7C15 % 2**64
        code = (code ^ code >> 31) * 0xBF58476D1CE4E5B9 % 2**64
        first, second = ((code >> 40) + 0.5) / 2**24, (code >> 16 & 0xFFFFFF) / 2**24
        return worth + self.noise * math.sqrt(-2 * math.log(first)) * math.cos(2 * math.pi * second)

    def judge_pool(self, case: PoolCase) -> Ruling:
        self.pay()
        pool = [self.versions[text] for text in case.prompts]
        worth = [version.skill + self.shape.length_bias * (version.length - pool[0].length) for version in pool]
        return _ruling([self._judged(w, output) for w, output in zip(worth, case.outputs, strict=True)])

    def judge_handoff(self, case: HandoffCase) -> tuple[Ruling, ...]:
        self.pay()
        source = self.names.index(case.source)

        def cell(output: str, prompt: str) -> float:
            fit = self._fit(source, self.versions[output.split("|")[1]], self.versions[prompt])
            return self._judged(fit, output, prompt)

        return tuple(_ruling([cell(output, prompt) for prompt in case.prompts]) for output in case.outputs)

    def mutated(self, prompt: str, *reflection: object) -> str:
        """The one mutator that every method shares. It takes no notice of blames or reflection."""
        self.pay()
        old, rng = self.versions[prompt], self.rng
        longer = int(rng.choice([-1, 0, 1, 1])) if self.shape.length_bias else 0
        return self._name(
            Version(
                old.skill + rng.normal(self.DRIFT, self.STEP) - 0.15 * longer,
                old.style + rng.normal(0, self.STYLE_STEP, (2, 2)),
                self.LUCK_KEPT * old.luck + (1 - self.LUCK_KEPT**2) ** 0.5 * rng.normal(size=old.luck.shape),
                old.length + longer,
                old.switched != (self.shape.coupled and rng.random() < 0.25),
            )
        )

    def mutate(self, case: MutationCase) -> Proposal:
        return Proposal(Edit("replace", case.prompt, self.mutated(case.prompt)))

    def blame(self, case: BlameCase) -> dict[str, str]:
        self.pay(case)
        return {}

    def degrade(self, agent: str, example: Example) -> None:
        self.pay()

    def criticise(self, agent: str, prompt: str, example: Example, feedback: str) -> None:
        self.pay()

    def vary(self, strategy: str, draw: int) -> str:
        self.pay()
        return strategy


def _ruling(worth: list[float]) -> Ruling:
    return Ruling(tuple(1 / (1 + math.exp(-min(30, max(-30, value)))) for value in worth), ())
