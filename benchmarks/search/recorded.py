"""A table of recorded real calls as a world with fixed pools. Half of its rows are held out."""

import json
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.search.harness import World
from mapro_core.data.rows import Row
from mapro_core.execution.rollout import Rollout, Turn
from mapro_core.pipeline.graph import Agent, Pipeline
from mapro_core.search.lab import HandoffCase, PoolCase, Ruling


@cache
def _load(path: Path) -> tuple[np.ndarray, list[np.ndarray], list[list[int]], dict | None]:
    table = json.loads(path.read_text(encoding="utf-8"))
    return np.array(table["scores"]), [np.array(ids) for ids in table["call_ids"]], table["edges"], table.get("judged")


class Recorded(World):
    """The judge replays the table's model-labelled scores; with `judge` off it is paid and answers nothing."""

    def __init__(self, path: Path, seed: int, judge: bool = True) -> None:
        super().__init__()
        self.scores, self.calls, self.edges, judged = _load(path)
        self.judged, self.rng = judged if judge else None, np.random.default_rng(seed)
        self.pools = {str(i): [f"{i} {k}" for k in range(size)] for i, size in enumerate(self.scores.shape[1:])}
        agents = tuple(Agent(name, pool[0], candidates=tuple(pool[1:])) for name, pool in self.pools.items())
        self.pipeline = Pipeline(path.stem, agents, tuple((str(a), str(b)) for a, b in self.edges), agents[-1].name)
        searched, held = np.array_split(self.rng.permutation(len(self.scores)), 2)
        self.rows = tuple(Row(str(row), {"input": ""}) for row in searched)
        self.truth = self.scores[held].mean(axis=0)

    def held_out(self, prompts: dict[str, str]) -> float:
        return float(self.truth[_indices(prompts.values())])

    def probe(self, prompts: dict[str, str], row: Row, agent: str) -> Turn:
        for parent in self.pipeline.parents(agent):
            self.probe(prompts, row, parent)
        self.pay(int(self.calls[int(agent)][(int(row.id), *_indices(prompts.values())[: int(agent) + 1])]))
        return Turn(agent, "", prompts[agent])

    def rollout(self, prompts: dict[str, str], row: Row) -> Rollout:
        turns = tuple(self.probe(prompts, row, agent) for agent in prompts)
        return Rollout(row.id, turns, "", float(self.scores[(int(row.id), *_indices(prompts.values()))]))

    def judge_pool(self, case: PoolCase) -> Ruling:
        self.pay()
        return self._ruling(self.judged and self.judged["nodes"][int(case.agent)], case.prompts)

    def judge_handoff(self, case: HandoffCase) -> tuple[Ruling, ...]:
        self.pay()
        table = self.judged and self.judged["edges"][self.edges.index([int(case.source), int(case.target)])]
        return tuple(self._ruling(table and table[above], case.prompts) for above in _indices(case.outputs))

    def _ruling(self, scores: list[float] | None, prompts: tuple[str, ...]) -> Ruling:
        if scores is None:
            self.pay()  # the one retry of a malformed judgement
        return Ruling(tuple(scores and scores[k] for k in _indices(prompts)), ())

    def mutated(self, prompt: str, *reflection: object) -> str:
        """For gepa, whose proposals come from the same pools, free of charge."""
        return str(self.rng.choice([text for text in self.pools[prompt.split()[0]] if text != prompt]))


def _indices(texts) -> tuple[int, ...]:
    return tuple(int(text.split()[1]) for text in texts)
