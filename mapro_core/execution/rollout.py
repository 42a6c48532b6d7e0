"""The record of one pass of a prompt set over one row, and the interface that produces it."""

import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from mapro_core.data.rows import Row
from mapro_core.models.calls import Cause
from mapro_core.models.cost import Cost

REDRAW = 1000  # Added to a request's `draw` to ask again, clear of the draws of loops and repeated calls.
NO_ROUTE = "no route"
OUT_OF_TURNS = "out of turns"
LONG_TEXT = 10_000  # From so many characters on, a text is worth holding only once, in memory and in the store.


def _share_long_texts(record: object, *names: str) -> None:
    """A cached reply is a new copy in each rollout that asks for it. Interning leaves one."""
    for name in names:
        text = getattr(record, name)
        if type(text) is str and len(text) >= LONG_TEXT:  # A subclass cannot be interned.
            object.__setattr__(record, name, sys.intern(text))


@dataclass(frozen=True)
class ToolUse:
    """One call to a tool. `arguments` is the JSON that the model wrote, and `result` what it was given back."""

    name: str
    arguments: str
    result: str
    failed: bool = False


@dataclass(frozen=True)
class Turn:
    """What one agent read and wrote. `stop` is "done", "cut off" or "refused", and `refusal` the reason given.

    `thinking` can be read, but is never scored or handed on. `offered` holds the node of each tool that it could call.
    `heard` names the parents whose replies reached it, and `chose` the conditions that its own reply met.
    `stop` is `NO_ROUTE` if it met none, and `OUT_OF_TURNS` if the agent never stopped calling tools.
    """

    agent: str
    input: str
    output: str
    stop: str = "done"
    thinking: str = ""
    refusal: str = ""
    tool_uses: tuple[ToolUse, ...] = ()
    offered: tuple[str, ...] = ()
    heard: tuple[str, ...] = ()
    chose: str | None = None

    def __post_init__(self) -> None:
        if self.is_long:
            _share_long_texts(self, "input", "output", "thinking")

    @property
    def is_long(self) -> bool:
        results = sum(len(use.result) for use in self.tool_uses) if self.tool_uses else 0
        return len(self.input) + len(self.output) + len(self.thinking) + results >= LONG_TEXT

    def used(self, node: str) -> bool:
        """Whether the turn was sent this agent's prompt, or this tool's description."""
        return node == self.agent or node in self.offered

    @property
    def transcript(self) -> str:
        """The output, after a line for each call to a tool."""
        return "\n".join([*(f"[{use.name}({use.arguments}) -> {use.result}]" for use in self.tool_uses), self.output])


@dataclass(frozen=True)
class Rollout:
    """The turns of the agents that ran, and the metric's verdict. An unscored rollout has `error` and no score.

    `cost` is that of the whole pass with nothing cached, and `most` what the gate set aside for its most costly call.
    `raised` is the error of the user's own code, where that is why the score is 0. `suspect` says that it looks more
    like a mistake in that code than like the reply's doing. `answer` is what the metric read from the output,
    `parts` the score by field or by check, and `cause` the kind of an `error`.
    """

    row: str
    turns: tuple[Turn, ...]
    output: str
    score: float | None
    feedback: str = ""
    error: str | None = None
    cost: Cost = field(default_factory=Cost)
    most: float = 0.0
    raised: str | None = None
    suspect: bool = False
    answer: str | None = None
    parts: Mapping[str, float] = field(default_factory=dict)
    cause: Cause | None = None

    def __post_init__(self) -> None:
        _share_long_texts(self, "output", "answer")

    def turn(self, agent: str) -> Turn | None:
        """The agent's last turn, or None if it did not run. For a tool's node, the last turn that had the tool."""
        return next((turn for turn in reversed(self.turns) if turn.used(agent)), None)

    @property
    def path(self) -> tuple[str, ...]:
        """The agents that ran, in order."""
        return tuple(dict.fromkeys(turn.agent for turn in self.turns))

    @property
    def nodes(self) -> frozenset[str]:
        """What can get credit or blame. A tool that was not called counts, since its description may be why."""
        return frozenset(node for turn in self.turns for node in (turn.agent, *turn.offered))

    @property
    def handoffs(self) -> tuple[tuple[str, str], ...]:
        """The hand-offs that were taken."""
        return tuple(dict.fromkeys((parent, turn.agent) for turn in self.turns for parent in turn.heard))


class Executor(Protocol):
    """Runs a pipeline with given prompts. Safe to call from many threads."""

    def rollout(self, prompts: Mapping[str, str], row: Row, redrawn: Collection[str] = ()) -> Rollout:
        """Run the pipeline on the row and score the result. The `redrawn` give a second reply, not the cached one."""

    def probe(self, prompts: Mapping[str, str], row: Row, agent: str) -> Turn | None:
        """Run only as far as the agent's first turn; None if it failed or did not run."""
