"""Count the refusals, cut-offs, failed tool calls and unscored rows behind a score, by cause and with the remedy."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from mapro_core.execution.rollout import OUT_OF_TURNS, Rollout

LONGEST_TOOL_ERROR = 200  # characters; a tool may raise with a whole page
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


def setbacks(rollouts: Iterable[Rollout]) -> list[Setback]:
    """The most frequent first."""
    counts: dict[str, int] = {}
    agents: dict[str, dict[str, None]] = {}
    details: dict[str, str] = {}
    for rollout in rollouts:
        met = list(_met_by(rollout))
        for cause in dict.fromkeys(cause for cause, _, _ in met):
            counts[cause] = counts.get(cause, 0) + 1
        for cause, agent, detail in met:
            agents.setdefault(cause, {})[agent] = None
            details[cause] = details.get(cause) or detail
    return [
        Setback(cause, count, *_WORDS[cause], tuple(filter(None, agents[cause])), details[cause])
        for cause, count in sorted(counts.items(), key=lambda counted: -counted[1])
    ]


def _met_by(rollout: Rollout) -> Iterator[tuple[str, str, str]]:
    """The cause, agent and message of each setback."""
    if rollout.score is None:
        yield rollout.cause or "unknown", "", rollout.error or ""
    for turn in rollout.turns:
        for use in turn.tool_uses:
            if use.failed:
                error = " ".join(use.result[:LONGEST_TOOL_ERROR].split()).rstrip(".")
                yield "tool", turn.agent, f"{use.name} gave “{error}”."
        if turn.stop in ("refused", "cut off", OUT_OF_TURNS):
            yield turn.stop, turn.agent, turn.refusal
        elif not turn.output.strip() and turn.input.strip():
            yield "empty", turn.agent, ""
