"""A recorded table as a task, with a bill in calls. Half of its rows are held out."""

import json
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.arena.curves import Point
from mapro_core.data.rows import Row
from mapro_core.execution.rollout import Rollout, Turn
from mapro_core.execution.scoring import costed
from mapro_core.models.calls import Reply, Request
from mapro_core.models.cost import Cost, charge
from mapro_core.models.prices import Price
from mapro_core.pipeline.graph import Agent, Pipeline
from mapro_core.search.advisers.sheet import read_sheet

Prompts = Mapping[str, str]

CALL = Cost(calls=1, tokens=1000)
"""A table holds no text, so every call counts alike, the judge's too."""


@cache
def _load(path: Path) -> dict[str, Any]:
    table = json.loads(path.read_text(encoding="utf-8"))
    return {**table, "scores": np.array(table["scores"]), "call_ids": [np.array(ids) for ids in table["call_ids"]]}


class Table:
    """Plays the executor and the judge. The judge replays the table's model-labelled scores, or gives none."""

    identity = "recorded judge"
    price: Price | None = None

    def __init__(self, path: Path, seed: int, judge_speaks: bool = False) -> None:
        self._table, self._judge_speaks = _load(path), judge_speaks
        self.rng = np.random.default_rng(seed)
        scores = self._table["scores"]
        self.pools = {str(i): [f"{i} {k}" for k in range(size)] for i, size in enumerate(scores.shape[1:])}
        agents = tuple(Agent(name, pool[0], candidates=tuple(pool[1:])) for name, pool in self.pools.items())
        edges = tuple((str(a), str(b)) for a, b in self._table["edges"])
        self.pipeline = Pipeline(path.stem, agents, edges, agents[-1].name)
        searched, held = np.array_split(self.rng.permutation(len(scores)), 2)
        self.rows = tuple(Row(str(row), {"input": ""}) for row in searched)
        self._held_out = scores[held].mean(axis=0)
        self._paid: set[object] = set()
        self._pick: Prompts = {}
        self.curve: list[Point] = []
        self.note_pick(self.pipeline.prompts)

    @property
    def calls(self) -> int:
        return len(self._paid)

    def note_pick(self, prompts: Prompts) -> None:
        if prompts != self._pick:
            self._pick = dict(prompts)
            self.curve.append(Point(self.calls, float(self._held_out[_places(prompts.values())])))

    def rollout(self, prompts: Prompts, row: Row, redrawn: Collection[str] = ()) -> Rollout:
        def play() -> Rollout:
            turns = tuple(self.probe(prompts, row, agent) for agent in prompts)
            return Rollout(row.id, turns, "", float(self._table["scores"][int(row.id), *_places(prompts.values())]))

        return costed(play)

    def probe(self, prompts: Prompts, row: Row, agent: str) -> Turn:
        for parent in self.pipeline.parents(agent):
            self.probe(prompts, row, parent)
        call = int(self._table["call_ids"][int(agent)][int(row.id), *_places(prompts.values())[: int(agent) + 1]])
        self._paid.add(call)
        charge(str(call), "agent", CALL)
        return Turn(agent, "", prompts[agent])

    def send(self, request: Request) -> Reply:
        self._paid.add(repr(request))
        ruling = self._ruling(read_sheet(request.user)) if self._judge_speaks else {}
        return Reply(json.dumps(ruling), input_tokens=round(CALL.tokens))

    def _ruling(self, sheet: Mapping[str, str]) -> dict[str, Any]:
        def named(tag: str) -> dict[str, int]:
            return {key.partition(":")[2]: _places([text])[0] for key, text in sheet.items() if key.startswith(tag)}

        judged, candidates = self._table["judged"], named("candidate:")
        if "agent" in sheet:
            return {name: {"score": judged["nodes"][int(sheet["agent"])][k]} for name, k in candidates.items()}
        cells = judged["edges"][self._table["edges"].index([int(sheet["sender"]), int(sheet["receiver"])])]
        return {m: {name: cells[above][k] for name, k in candidates.items()} for m, above in named("message:").items()}


def _places(texts: Collection[str]) -> tuple[int, ...]:
    return tuple(int(text.split()[1]) for text in texts)
