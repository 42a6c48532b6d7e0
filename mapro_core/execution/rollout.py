"""The record of one pass of a prompt set over one row, and the interface that produces it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from mapro_core.data.rows import Row
from mapro_core.models.calls import Cause
from mapro_core.models.cost import Cost

REDRAW = 1000  # Added to a request's `draw` to ask again, clear of the draws of loops and repeated calls.


@dataclass(frozen=True)
class Turn:
    """What one agent read and wrote. `stop` is "done", "cut off" or "refused", and `refusal` the reason given.

    `thinking` can be read, but is never scored or handed on.
    """

    agent: str
    input: str
    output: str
    stop: str = "done"
    thinking: str = ""
    refusal: str = ""


@dataclass(frozen=True)
class Rollout:
    """The turns of the agents that ran, and the metric's verdict. An unscored rollout has `error` and no score.

    `cost` is that of the whole pass with nothing cached, and `most` what the gate set aside for its dearest call.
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

    def turn(self, agent: str) -> Turn | None:
        """The agent's last turn, or None if it did not run."""
        return next((turn for turn in reversed(self.turns) if turn.agent == agent), None)


class Executor(Protocol):
    """Runs a pipeline with given prompts. Safe to call from many threads."""

    def rollout(self, prompts: Mapping[str, str], row: Row, redrawn: Collection[str] = ()) -> Rollout:
        """Run every agent on the row and score the result. The `redrawn` give a second reply, not the cached one."""

    def probe(self, prompts: Mapping[str, str], row: Row, agent: str) -> Turn | None:
        """Run only as far as the agent's first turn; None if it failed or did not run."""
