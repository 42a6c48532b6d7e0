"""The record of one pass of a prompt set over one row, and the interface that produces it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from mapro_core.data.rows import Row


@dataclass(frozen=True)
class Turn:
    """What one agent read and wrote. `stop` is "done", "cut off" or "refused"."""

    agent: str
    input: str
    output: str
    stop: str = "done"


@dataclass(frozen=True)
class Rollout:
    """The turns of the agents that ran, and the metric's verdict. An unscored rollout has `error` and no score."""

    row: str
    turns: tuple[Turn, ...]
    output: str
    score: float | None
    feedback: str = ""
    error: str | None = None

    def turn(self, agent: str) -> Turn | None:
        """The agent's last turn, or None if it did not run."""
        return next((turn for turn in reversed(self.turns) if turn.agent == agent), None)


class Executor(Protocol):
    """Runs a pipeline with given prompts. Safe to call from many threads."""

    def rollout(self, prompts: Mapping[str, str], row: Row) -> Rollout:
        """Run every agent on the row and score the result."""

    def probe(self, prompts: Mapping[str, str], row: Row, agent: str) -> Turn | None:
        """Run only as far as the agent's first turn; None if it failed or did not run."""
