"""Max-product as a sequence of steps for the viewer: the rewards, the upward pass, the root, the downward pass."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.resources import files
from typing import Literal

import numpy as np

from mapro_core.errors import InputError
from mapro_core.figures.messages.graph import agent_picture, junction_picture
from mapro_core.figures.messages.result import Result, count, result
from mapro_core.figures.messages.tables import Grid, Sheet, reward_grids, sheet
from mapro_core.figures.palette import agent_colours
from mapro_core.inference.passes import Array
from mapro_core.inference.plan import Clique
from mapro_core.inference.trace import Trace, trace

Phase = Literal["start", "up", "root", "down", "result"]

OVERVIEW_LIMIT = 600
"""The first step shows all rewards if they are this few."""


@dataclass(frozen=True)
class Board:
    """The rewards to solve. Each candidate has a short label, and may have a prompt to show on hover."""

    nodes: Mapping[str, Array]
    edges: Mapping[tuple[str, str], Array]
    labels: Mapping[str, Sequence[str]]
    prompts: Mapping[str, Sequence[str]] = field(default_factory=dict)
    prefer: Mapping[str, int] | None = None

    @property
    def tables(self) -> tuple[Array, ...]:
        """By slot: the agents', then the hand-offs'."""
        return (*self.nodes.values(), *self.edges.values())

    def same_rewards(self, other: "Board") -> bool:
        return all(map(np.array_equal, self.tables, other.tables))

    def edited(self, edits: Mapping[str, float]) -> "Board":
        """With the viewer's edits, each under "slot row column"."""
        tables = [np.array(table, dtype=float) for table in self.tables]
        for cell, value in edits.items():
            slot, *place = map(int, cell.split())
            if not 0 <= value <= 1:
                raise InputError(f"{value} is not a reward. Type a number from 0 to 1.")
            tables[slot][*place] = value
        nodes = dict(zip(self.nodes, tables, strict=False))
        return replace(self, nodes=nodes, edges=dict(zip(self.edges, tables[len(nodes) :], strict=True)))


@dataclass(frozen=True)
class Player:
    """An agent as the viewer needs it."""

    name: str
    colour: str
    labels: Sequence[str]
    prompts: Sequence[str]
    chosen: int


@dataclass(frozen=True)
class Frame:
    """One step. `lit` holds ids in the pictures; `flows` holds edges, with whether the flow follows their line.

    `question` stands in for `sentence` until a learner has made a prediction.
    """

    phase: Phase
    sentence: str
    agent: int | None = None
    question: str = ""
    note: str = ""
    lit: Sequence[str] = ()
    flows: Mapping[str, bool] = field(default_factory=dict)


@dataclass(frozen=True)
class Story:
    """All that the viewer shows. `sheets` has one entry per agent."""

    agents: list[Player]
    handoffs: Sequence[tuple[int, int]]
    picture: str
    junction: str | None
    fill_in: int
    rewards: list[Grid]
    sheets: list[Sheet]
    frames: list[Frame]
    result: Result

    def to_json(self) -> str:
        return json.dumps(self, default=vars, separators=(",", ":"))


def viewer_source(suffix: Literal["js", "css"]) -> str:
    """The viewer's script, which defines `showStory`, or its styles. The app and an exported lesson share them."""
    parts = sorted(files(__package__).joinpath("viewer").iterdir(), key=lambda part: part.name)
    return "\n".join(part.read_text(encoding="utf-8") for part in parts if part.name.endswith(f".{suffix}"))


def story(board: Board, notes: Mapping[str, str] | None = None) -> Story | None:
    """None if the graph is too dense to have messages. `notes` go under "start", "up NAME" and the like."""
    found = trace(board.nodes, board.edges, prefer=board.prefer)
    if found is None:
        return None
    agents = [
        Player(name, colour, board.labels[name], board.prompts.get(name, ()), found.solution.assignment[name])
        for name, colour in agent_colours(board.nodes).items()
    ]
    sheets = [sheet(found, clique) for clique in sorted(found.cliques)]
    ending = result(found)
    teller = _Teller(found, agents, sheets)
    frames = [
        Frame("start", teller.opening()),
        *(teller.up(clique) if clique.separator else teller.root(clique) for clique in found.cliques),
        *(teller.down(clique) for clique in reversed(found.cliques) if clique.separator),
        Frame("result", ending.sentence),
    ]
    for i, frame in enumerate(frames):
        key = frame.phase if frame.agent is None else f"{frame.phase} {agents[frame.agent].name}"
        frames[i] = replace(frame, note=(notes or {}).get(key, ""))
    targets = [b for _, b in set(found.plan.pairs)]
    branching = len(set(targets)) < len(targets) or any(len(clique.separator) > 1 for clique in found.cliques)
    few = sum(table.size for table in board.tables) <= OVERVIEW_LIMIT
    return Story(
        agents=agents,
        handoffs=found.plan.pairs,
        picture=agent_picture(found, [agent.labels for agent in agents]),
        junction=junction_picture(found) if branching else None,
        fill_in=len(found.fill_in),
        rewards=reward_grids(found) if few else [],
        sheets=sheets,
        frames=frames,
        result=ending,
    )


def listed(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else words[0]


class _Teller:
    """Puts each turn of a trace into one plain sentence, and says what to light."""

    def __init__(self, found: Trace[str], agents: list[Player], sheets: list[Sheet]) -> None:
        self.found, self.agents, self.sheets = found, agents, sheets
        self.hopeless = found.solution.log_score == -math.inf
        self.lines: dict[tuple[int, int], dict[str, bool]] = {}
        for k, (a, b) in enumerate((*found.plan.pairs, *found.fill_in)):
            self.lines.setdefault((a, b), {})[f"edge-{k}"] = True
            self.lines.setdefault((b, a), {})[f"edge-{k}"] = False

    def opening(self) -> str:
        sets = math.prod(self.found.plan.sizes)
        return "A prompt set takes one candidate per agent and scores the product of all their rewards; " + (
            f"we want the best of the {count(sets)} sets without trying each." if sets > 1 else "here there is one."
        )

    def up(self, clique: Clique) -> Frame:
        name, others = self.agents[clique.agent].name, listed([self.agents[i].name for i in clique.separator])
        each = "candidate" if len(clique.separator) == 1 else "combination"
        senders = [self.agents[t.sender].name for t in self.sheets[clique.agent].terms if t.sender is not None]
        counting = f", counting what it heard from {listed(senders)}" if 0 < len(senders) < 4 else ""
        sentence = f"For each {each} of {others}, {name} reports the best score it could reach{counting}."
        question = f"What does {name} send? For each {each} of {others}, multiply the tables and keep the largest."
        return self._frame("up", clique, sentence, question)

    def root(self, clique: Clique) -> Frame:
        agent, turn = self.agents[clique.agent], self.sheets[clique.agent]
        heard = any(term.sender is not None for term in turn.terms)
        why = "has now heard from every agent linked to it" if heard else "has no message to wait for"
        sentence = f"{agent.name} {why}, and {self._takes(clique, 'its highest belief')}."
        question = f"What is the belief in each candidate of {agent.name}? Multiply the tables, column by column."
        return self._frame("root", clique, sentence, question)

    def down(self, clique: Clique) -> Frame:
        fixed = [self.agents[i] for i in clique.separator]
        given = listed([f"{agent.name} on “{agent.labels[agent.chosen]}”" for agent in fixed])
        name = self.agents[clique.agent].name
        sentence = f"With {given}, {name} looks up that row and {self._takes(clique, 'the winner there')}."
        return self._frame("down", clique, sentence, f"With {given}, which candidate does {name} take?")

    def _takes(self, clique: Clique, reason: str) -> str:
        agent, turn = self.agents[clique.agent], self.sheets[clique.agent]
        label = f"“{agent.labels[agent.chosen]}”"
        if self.hopeless:
            return f"takes {label}, though every set scores 0 whatever it does"
        return f"takes {label}, {reason} ({turn.message[turn.row]})"

    def _frame(self, phase: Phase, clique: Clique, sentence: str, question: str) -> Frame:
        agent, tree, rising = clique.agent, self.found.junction_tree, phase == "up"
        flows = {line: out == rising for other in clique.separator for line, out in self.lines[agent, other].items()}
        lit = [f"agent-{agent}", f"clique-{tree.home[agent]}"]
        if agent in tree.links:
            lit.append(f"separator-{agent}")
            flows |= {f"up-{agent}": not rising, f"down-{agent}": not rising}
        return Frame(phase, sentence, agent, question, lit=lit, flows=flows)
