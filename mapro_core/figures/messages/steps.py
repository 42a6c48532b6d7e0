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
from mapro_core.figures.messages.tables import Calculation, Grid, calculation, reward_grids
from mapro_core.figures.palette import agent_colours
from mapro_core.inference.passes import Array
from mapro_core.inference.plan import Clique
from mapro_core.inference.trace import Trace, trace

Phase = Literal["start", "up", "root", "down", "result"]

OVERVIEW_LIMIT = 600
"""The first step shows all rewards if they are this few."""


@dataclass(frozen=True)
class Network:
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

    def same_rewards(self, other: "Network") -> bool:
        return all(map(np.array_equal, self.tables, other.tables))

    def edited(self, edits: Mapping[str, float]) -> "Network":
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
class AgentView:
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
class Walkthrough:
    """All that the viewer shows. `calculations` has one entry per agent."""

    agents: list[AgentView]
    handoffs: Sequence[tuple[int, int]]
    picture: str
    junction: str | None
    fill_in: int
    rewards: list[Grid]
    calculations: list[Calculation]
    frames: list[Frame]
    result: Result

    def to_json(self) -> str:
        return json.dumps(self, default=vars, separators=(",", ":"))


def viewer_source(suffix: Literal["js", "css"]) -> str:
    """The script, which defines `showWalkthrough`, or the styles. The app and an exported lesson share them."""
    parts = sorted(files(__package__).joinpath("viewer").iterdir(), key=lambda part: part.name)
    return "\n".join(part.read_text(encoding="utf-8") for part in parts if part.name.endswith(f".{suffix}"))


def walk_through(network: Network, notes: Mapping[str, str] | None = None) -> Walkthrough | None:
    """None if the graph is too dense to have messages. `notes` go under "start", "up NAME" and the like."""
    solved = trace(network.nodes, network.edges, prefer=network.prefer)
    if solved is None:
        return None
    agents = [
        AgentView(name, colour, network.labels[name], network.prompts.get(name, ()), solved.solution.assignment[name])
        for name, colour in agent_colours(network.nodes).items()
    ]
    calculations = [calculation(solved, clique) for clique in sorted(solved.cliques)]
    ending = result(solved)
    writer = _FrameWriter(solved, agents, calculations)
    frames = [
        Frame("start", writer.opening()),
        *(writer.up(clique) if clique.separator else writer.root(clique) for clique in solved.cliques),
        *(writer.down(clique) for clique in reversed(solved.cliques) if clique.separator),
        Frame("result", ending.sentence),
    ]
    for i, frame in enumerate(frames):
        key = frame.phase if frame.agent is None else f"{frame.phase} {agents[frame.agent].name}"
        frames[i] = replace(frame, note=(notes or {}).get(key, ""))
    targets = [b for _, b in set(solved.plan.pairs)]
    has_shared_target = len(set(targets)) < len(targets)
    needs_junction_tree = has_shared_target or any(len(clique.separator) > 1 for clique in solved.cliques)
    fits_on_one_step = sum(table.size for table in network.tables) <= OVERVIEW_LIMIT
    return Walkthrough(
        agents=agents,
        handoffs=solved.plan.pairs,
        picture=agent_picture(solved, [agent.labels for agent in agents]),
        junction=junction_picture(solved) if needs_junction_tree else None,
        fill_in=len(solved.fill_in),
        rewards=reward_grids(solved) if fits_on_one_step else [],
        calculations=calculations,
        frames=frames,
        result=ending,
    )


def listed(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else words[0]


class _FrameWriter:
    """Puts each turn of a trace into one plain sentence, and says what to light."""

    def __init__(self, solved: Trace[str], agents: list[AgentView], calculations: list[Calculation]) -> None:
        self.solved, self.agents, self.calculations = solved, agents, calculations
        self.every_set_scores_zero = solved.solution.log_score == -math.inf
        # For two agents, the ids of the edges drawn between them, and whether each points from the first to the second.
        self.edges: dict[tuple[int, int], dict[str, bool]] = {}
        for k, (a, b) in enumerate((*solved.plan.pairs, *solved.fill_in)):
            self.edges.setdefault((a, b), {})[f"edge-{k}"] = True
            self.edges.setdefault((b, a), {})[f"edge-{k}"] = False

    def opening(self) -> str:
        sets = math.prod(self.solved.plan.sizes)
        aim = f"we want the best of the {count(sets)} sets without trying each." if sets > 1 else "here there is one."
        return f"A prompt set takes one candidate per agent and scores the product of all their rewards; {aim}"

    def up(self, clique: Clique) -> Frame:
        name, others = self.agents[clique.agent].name, listed([self.agents[i].name for i in clique.separator])
        each = "candidate" if len(clique.separator) == 1 else "combination"
        senders = [self.agents[t.sender].name for t in self.calculations[clique.agent].terms if t.sender is not None]
        counting = f", counting what it heard from {listed(senders)}" if 0 < len(senders) < 4 else ""
        sentence = f"For each {each} of {others}, {name} reports the best score it could reach{counting}."
        question = f"What does {name} send? For each {each} of {others}, multiply the tables and keep the largest."
        return self._frame("up", clique, sentence, question)

    def root(self, clique: Clique) -> Frame:
        agent = self.agents[clique.agent]
        heard = any(term.sender is not None for term in self.calculations[clique.agent].terms)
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
        agent, own = self.agents[clique.agent], self.calculations[clique.agent]
        label = f"“{agent.labels[agent.chosen]}”"
        if self.every_set_scores_zero:
            return f"takes {label}, though every set scores 0 whatever it does"
        return f"takes {label}, {reason} ({own.message[own.row]})"

    def _frame(self, phase: Phase, clique: Clique, sentence: str, question: str) -> Frame:
        agent, tree, is_upward = clique.agent, self.solved.junction_tree, phase == "up"
        flows = {
            edge: points_away if is_upward else not points_away
            for other in clique.separator
            for edge, points_away in self.edges[agent, other].items()
        }
        lit = [f"agent-{agent}", f"clique-{tree.home[agent]}"]
        if agent in tree.links:
            lit.append(f"separator-{agent}")
            flows |= {f"up-{agent}": not is_upward, f"down-{agent}": not is_upward}
        return Frame(phase, sentence, agent, question, lit=lit, flows=flows)
