"""Count the refusals, cut-offs, failed tool calls and unscored rows behind a score, by cause and with the remedy."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from mapro_core.execution.rollout import OUT_OF_TURNS, Rollout

LONGEST_TOOL_ERROR = 200  # characters; a tool may raise with a whole page
# By cause: what happened to the rows, and the remedy.
_WORDS = {
    "refused": (
        "refused",
        "Reword the prompt, or use another model. Claude may refuse a prompt that asks it to write out its reasoning.",
    ),
    "cut off": ("cut off", "Raise the agent's max_tokens, or ask for a shorter answer."),
    "empty": ("given an empty reply", "Check that the prompt asks for one, and the server's chat template."),
    "tool": (
        "given an error by a tool",
        "If the call was right, correct the tool or give it more time. If not, its description may mislead.",
    ),
    OUT_OF_TURNS: ("stopped while still calling tools", "Say in the prompt when to stop calling tools and answer."),
    "thinking": (
        "unscored because thinking used up the output limit",
        "Lower the thinking effort, or raise the agent's max_tokens.",
    ),
    "context": (
        "unscored because the request does not fit the model's context",
        "Shorten the prompt or the row, or serve the model with a longer context (OLLAMA_CONTEXT_LENGTH on Ollama).",
    ),
    "flagged": ("unscored because the provider blocked the request", "Remove those rows, or use another provider."),
    "rejected": ("unscored because the provider rejected the request", "Correct what its message names."),
    "provider": ("unscored because the provider failed", "Try again. Replies that did arrive are not paid for twice."),
    "metric": ("unscored because the metric could not grade the output", "Correct what its message names."),
    "unknown": ("unscored", "Correct what the message names, or try again."),  # Stored before causes were.
}


@dataclass(frozen=True)
class Setback:
    """`count` is of rollouts, and `detail` is the first one's own message."""

    cause: str
    count: int
    what: str
    remedy: str
    agents: tuple[str, ...]
    detail: str

    @property
    def text(self) -> str:
        where = f" ({', '.join(self.agents)})" if self.agents else ""
        rows = "1 row was" if self.count == 1 else f"{self.count:,} rows were"
        return " ".join(filter(None, [f"{rows} {self.what}{where}.", self.detail, self.remedy]))


class _Incident(NamedTuple):
    cause: str
    agent: str = ""
    message: str = ""


def setbacks(rollouts: Iterable[Rollout]) -> list[Setback]:
    """The most frequent first."""
    counts: Counter[str] = Counter()
    by_cause: dict[str, list[_Incident]] = defaultdict(list)
    for rollout in rollouts:
        incidents = list(_incidents(rollout))
        for cause in dict.fromkeys(incident.cause for incident in incidents):
            counts[cause] += 1
        for incident in incidents:
            by_cause[incident.cause].append(incident)
    return [_setback(cause, count, by_cause[cause]) for cause, count in counts.most_common()]


def _setback(cause: str, count: int, incidents: list[_Incident]) -> Setback:
    what, remedy = _WORDS[cause]
    agents = tuple(dict.fromkeys(incident.agent for incident in incidents if incident.agent))
    detail = next((incident.message for incident in incidents if incident.message), "")
    return Setback(cause, count, what, remedy, agents, detail)


def _incidents(rollout: Rollout) -> Iterator[_Incident]:
    if rollout.score is None:
        yield _Incident(rollout.cause or "unknown", message=rollout.error or "")
    for turn in rollout.turns:
        for use in turn.tool_uses:
            if use.failed:
                error = " ".join(use.result[:LONGEST_TOOL_ERROR].split()).rstrip(".")
                yield _Incident("tool", turn.agent, f"{use.name} gave “{error}”.")
        if turn.stop in ("refused", "cut off", OUT_OF_TURNS):
            yield _Incident(turn.stop, turn.agent, turn.refusal)
        elif not turn.output.strip() and turn.input.strip():
            yield _Incident("empty", turn.agent)
