"""The services that a search needs: an executor, and the judge, critic, blamer and mutator."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol, TypeVar

from mapro_core.execution.rollout import Executor, Turn
from mapro_core.search.records import Demonstrations, Edit, Example, Scores

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class PoolCase:
    """Candidates' outputs on one input. `desirable` is the agent's output in a rollout that passed, if any did."""

    agent: str
    prompts: tuple[str, ...]
    input: str
    outputs: tuple[str, ...]
    desirable: str | None
    expected: str
    demonstrations: Demonstrations
    seed: int


@dataclass(frozen=True)
class HandoffCase:
    """One or more upstream outputs, to be scored against each downstream prompt."""

    source: str
    target: str
    outputs: tuple[str, ...]
    prompts: tuple[str, ...]
    demonstrations: Demonstrations
    seed: int


@dataclass(frozen=True)
class Ruling:
    """Scores in [0, 1], in the order of the case. None is unscored. A pool has a reason per score, a hand-off one."""

    scores: Scores
    reasons: tuple[str, ...]


@dataclass(frozen=True)
class BlameCase:
    """An agent's turn in a failing rollout, its parents' turns, and what is held against the agent itself."""

    turn: Turn
    prompt: str
    parents: tuple[Turn, ...]
    feedback: str
    complaints: tuple[str, ...]


@dataclass(frozen=True)
class MutationCase:
    """`draw` is different for each proposal; `variant` counts those asked of this agent in this round."""

    agent: str
    prompt: str
    blames: tuple[str, ...]
    feedback: str
    example: Example | None
    vetoes: tuple[tuple[Edit, str], ...]
    advice: tuple[str, ...]
    avoid: tuple[str, ...]
    final: bool
    variant: int
    draw: int
    strategy: str = ""


@dataclass(frozen=True)
class Proposal:
    """An edit and its reason, or with `fault` why the reply was no edit ("the reply was cut off")."""

    edit: Edit | None
    why: str = ""
    fault: str | None = None


class Advisers(Protocol):
    """The model roles. Each method is one call, and a malformed judgement may be asked for once more."""

    def judge_pool(self, case: PoolCase) -> Ruling:
        """Score a whole pool (4)."""

    def judge_handoff(self, case: HandoffCase) -> tuple[Ruling, ...]:
        """Score the downstream pool against each upstream output (5)."""

    def degrade(self, agent: str, example: Example) -> str | None:
        """Turn a good output into a plausible bad one (3.1)."""

    def criticise(self, agent: str, prompt: str, example: Example, feedback: str) -> bool | None:
        """Say whether an agent's output is a good demonstration, given how its rollout ended (9)."""

    def blame(self, case: BlameCase) -> dict[str, str]:
        """What the agent holds against each parent that is at fault."""

    def mutate(self, case: MutationCase) -> Proposal:
        """Propose one small edit (10)."""

    def vary(self, strategy: str, draw: int) -> str | None:
        """Reword an instruction to the mutator, as Promptbreeder does."""


class Each(Protocol):
    def __call__(self, work: Callable[[Item], Result], items: Iterable[Item], /) -> Iterable[Result]:
        """Like `map`, in order, and concurrent if it can be."""


@dataclass(frozen=True)
class Lab:
    executor: Executor
    advisers: Advisers
    each: Each = map
