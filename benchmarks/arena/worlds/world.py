"""A world: its pipeline, its starting prompts, and the house policy and rows that a seed draws for it."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from benchmarks.arena.calls import Call, Client, Message
from benchmarks.arena.task import PromptSet, Task
from benchmarks.arena.worlds import rulebook
from benchmarks.arena.worlds.rulebook import Rule
from benchmarks.arena.worlds.tickets import FLAG_DESKS, PRODUCT_DESKS, TONES, TOPIC_DESKS, TOPICS, Facts, write_ticket
from mapro_core.data.rows import Row, make_row
from mapro_core.execution.rollout import Rollout, Turn
from mapro_core.execution.scoring import scored

GOAL = "Send each ticket to the desk that can close it."
MODEL = "small"
ROUTER = "router"
REPLY_TOKENS = 400
TRAINING_ROWS, VALIDATION_ROWS, TEST_ROWS, HELD_OUT_ROWS = 300, 100, 100, 400
RANK_OFFSET = 3
"""A topic's share goes as 1 / (rank + 3): from 11% for the commonest to 0.7% for the rarest."""

_DUTIES = ("stay polite", "keep to the facts", "avoid promises", "respect privacy", "use plain words", "note the date")
_OCCASIONS = ("the customer is new", "the queue is long", "a colleague is away", "the matter is old", "it is a holiday")


@dataclass(frozen=True)
class Seat:
    """An agent. It `reads` the ticket ("input") or others' notes. One that reads only notes repeats their facts."""

    name: str
    reads: tuple[str, ...]
    leaves_out: str = ""


@dataclass(frozen=True)
class World:
    """Every `hidden_every`th topic, by rank, has a house rule that no prompt states.

    `flagged` is the share of tickets with a flag, and `stated_flags` are those whose rule the router starts with.
    `churn` is the share of the router's replies that go wrong for no reason, anew with each prompt or draw.
    In a `control` world no prompt is truly better than another. `dollars` and `calls` are the caps of `mapro`, and
    `peer_dollars` is a budget at which the peers have levelled off.
    """

    name: str
    seats: tuple[Seat, ...]
    hidden_every: int = 2
    flagged: float = 0.0
    stated_flags: tuple[str, ...] = ()
    wrong_labels: float = 0.0
    churn: float = 0.02
    replies_vary: bool = False
    format_matters: bool = False
    handbook_words: int = 0
    reply_words: int = 0
    control: Literal["", "steady", "coin", "skewed"] = ""
    dollars: float = 5.0
    calls: int = 2000
    peer_dollars: float = 10.0

    def prompt(self, seat: Seat) -> str:
        lines = [f"You are the {seat.name} at the help desk of an online bank, where colleagues rely on your work."]
        lines += _handbook(self.handbook_words)
        if seat.name == ROUTER:
            lines += ["Choose the desk that can close the ticket.", rulebook.READS_SENTENCE]
            lines += [str(Rule(product, desk)) for product, desk in PRODUCT_DESKS.items()]
            lines += [str(Rule(flag, FLAG_DESKS[flag])) for flag in self.stated_flags]
            return "\n".join([*lines, "Reply with the name of one desk."])
        lines += ["Give the reference, the topic and the customer's tone.", rulebook.WRITES_SENTENCE]
        if "input" in seat.reads:
            lines += [rulebook.passes_on(flag) for flag in FLAG_DESKS if self.flagged and flag != seat.leaves_out]
        else:
            lines.append(rulebook.PASSES_ALL)
            if seat.leaves_out:
                lines.append(rulebook.leaves_out(seat.leaves_out))
        return "\n".join([*lines, "Do not answer the customer. Reply with the note only."])

    def policy(self, seed: int) -> dict[str, str]:
        """The right desk of each topic, from the commonest topic to the rarest."""
        chance = random.Random(f"policy {self.name} {seed}")
        desks = {}
        for rank, topic in enumerate(chance.sample(TOPICS, len(TOPICS)), 1):
            usual = PRODUCT_DESKS[topic.split()[0]]
            desks[topic] = usual if rank % self.hidden_every else _another_desk(usual, chance)
        return desks

    def task(self, seed: int) -> "WorldTask":
        """The held-out rows have no wrong labels."""
        chance, policy = random.Random(f"rows {self.name} {seed}"), self.policy(seed)
        weights = [1 / (rank + RANK_OFFSET) for rank in range(len(policy))]
        references = iter(chance.sample(range(10_000, 100_000), 2 * (TRAINING_ROWS + HELD_OUT_ROWS)))

        def row(wrong_labels: float) -> Row:
            flag = chance.choice(list(FLAG_DESKS)) if chance.random() < self.flagged else ""
            facts = Facts(str(next(references)), chance.choices(list(policy), weights)[0], chance.choice(TONES), flag)
            desk = FLAG_DESKS.get(flag) or policy[facts.topic]
            if chance.random() < wrong_labels:
                desk = _another_desk(desk, chance)
            return make_row({"input": write_ticket(facts, chance)}, desk)

        return WorldTask(
            name=self.name,
            goal=GOAL,
            document=self._document(),
            metric=marks if self.control == "skewed" else "label",
            model=MODEL,
            rows=[row(self.wrong_labels) for _ in range(TRAINING_ROWS + VALIDATION_ROWS)],
            held_out=[row(0) for _ in range(HELD_OUT_ROWS)],
            shares=(TRAINING_ROWS, VALIDATION_ROWS, 0),
            own_test=tuple(row(self.wrong_labels) for _ in range(TEST_ROWS)),
        )

    def _document(self) -> Mapping[str, Any]:
        def message(seat: Seat) -> str:
            return "\n".join("Ticket: {input}" if name == "input" else f"Note: {{{name}}}" for name in seat.reads)

        agents = {
            seat.name: {"prompt": self.prompt(seat), "input": message(seat), "max_tokens": REPLY_TOKENS}
            for seat in self.seats
        }
        edges = [[name, seat.name] for seat in self.seats for name in seat.reads if name != "input"]
        return {"name": self.name, "goal": GOAL, "agents": agents, "edges": edges}


@dataclass(frozen=True)
class WorldTask(Task):
    """`own_test` are the rows on which the product tests its champion, so that it never sees the held-out ones."""

    own_test: tuple[Row, ...] = ()

    def rollouts(self, chosen: PromptSet, rows: Sequence[Row], client: Client, concurrency: int = 1) -> list[Rollout]:
        """The executor's calls and scores, several times faster. A world's prompts hold no placeholder."""
        if concurrency > 1:
            return super().rollouts(chosen, rows, client, concurrency)
        agents = [
            (name, agent["input"], Message("system", chosen.prompts[name]))
            for name, agent in self.document["agents"].items()
        ]

        def rollout(row: Row) -> Rollout:
            texts, turns = dict(row.inputs), []
            for name, template, system in agents:
                read = template.format_map(texts)
                texts[name] = client.ask(Call(self.model, (system, Message("user", read)), REPLY_TOKENS)).text
                turns.append(Turn(name, read, texts[name], heard=self.pipeline.parents(name)))
            return scored(self.scorer, row, tuple(turns), texts[ROUTER])

        return [rollout(row) for row in rows]


def marks(output: str, target: str) -> tuple[float, str]:
    """The metric of the skewed world, where a reply ends with the marks that it earns."""
    return int(output.split()[-1]) / 100, f"The right desk is {target}."


def _another_desk(desk: str, chance: random.Random) -> str:
    return chance.choice([other for other in TOPIC_DESKS if other != desk])


def _handbook(words: int) -> list[str]:
    """Numbered lines that change nothing."""
    lines: list[str] = []
    while sum(len(line.split()) for line in lines) < words:
        duty, occasion = _DUTIES[len(lines) % len(_DUTIES)], _OCCASIONS[len(lines) % len(_OCCASIONS)]
        lines.append(f"Section {len(lines) + 1} of the handbook asks you to {duty}, above all when {occasion}.")
    return lines
