"""Notice when an adviser gives no answer at all, so that a run pauses with the cause and does not seem to stall."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import fmean

from mapro_core.execution.rollout import Rollout
from mapro_core.execution.setbacks import setbacks
from mapro_core.models.calls import Reply, Request, Role, UnansweredError
from mapro_core.models.gate import Gate
from mapro_core.search.advisers.usefulness import AdviserError
from mapro_core.search.history import History
from mapro_core.search.task import Task

CUT_OFF = "its replies were cut off"
THINKING = "its thinking used up the output limit"
REFUSED = "it refused"
REMEDIES = {
    CUT_OFF: "Lower its thinking effort (--effort), raise the server's output limit, or give it another model",
    THINKING: "Lower its thinking effort (--effort), or give it another model",
    REFUSED: "Give it another model",
}
FLAGS = {"mutator": "--mutator-model"}


@dataclass(frozen=True)
class _Call:
    """`cause` is empty if the call was answered, however poorly."""

    request: Request
    reply: Reply | None
    cause: str


class WatchedAdvisers:
    """A `Client` that keeps how each call of one step ended."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._calls: list[_Call] = []

    def ask(self, request: Request) -> Reply:
        try:
            reply = self._gate.ask(request)
        except UnansweredError as error:
            cause = THINKING if error.cause == "thinking" else f"its model did not answer: {str(error).rstrip('.')}"
            self._calls.append(_Call(request, None, cause))
            raise
        self._calls.append(_Call(request, reply, _cause(reply)))
        return reply

    def start_step(self) -> None:
        self._calls.clear()

    @property
    def outcomes(self) -> dict[str, str]:
        """For each role that was asked: "" if any call was answered, and otherwise the commonest cause."""
        outcomes: dict[str, str] = {}
        for role in sorted({call.request.role for call in self._calls}):
            causes = sorted(call.cause for call in self._calls if call.request.role == role)
            outcomes[role] = max(causes, key=causes.count) if all(causes) else ""
        return outcomes

    @property
    def written(self) -> dict[Role, int]:
        """The mean tokens of a reply, by role."""
        tokens: dict[Role, list[int]] = {}
        for call in self._calls:
            if call.reply and not call.cause:
                tokens.setdefault(call.request.role, []).append(call.reply.output_tokens)
        return {role: round(fmean(counts)) for role, counts in tokens.items()}

    def pause_if_failing(self, task: Task, history: History) -> None:
        """Call it before a step is stored. An adviser that has answered before may fail in one step, but not in two."""
        for role, cause in self.outcomes.items():
            earlier = [step.advisers[role] for step in history.steps if role in step.advisers]
            answered_last_time = bool(earlier) and not earlier[-1]
            if cause and _is_needed(task, role, cause) and not answered_last_time:
                raise AdviserError(f"The run is paused. {_failure_text(role, cause)} Then resume it.")

    def forget_failures(self) -> None:
        """So that a resumed run asks again, and does not meet the same replies in the cache."""
        for call in self._calls:
            if call.cause:
                self._gate.forget(call.request)


def _failure_text(role: str, cause: str) -> str:
    remedy = REMEDIES.get(cause, "Check its server, or give it another model")
    return f"Every call to the {role} failed: {cause}. {remedy} ({FLAGS.get(role, '--judge-model')})."


def latest_failures(history: History) -> list[str]:
    """Of the advisers without which the run has gone on."""
    return list(warnings_for((), _latest_outcomes(history)))


def run_warnings(history: History) -> tuple[str, ...]:
    return warnings_for((trial.rollout for trial in history.trials), _latest_outcomes(history))


def warnings_for(rollouts: Iterable[Rollout], outcomes: Mapping[str, str]) -> tuple[str, ...]:
    """A sentence for each adviser that failed, and for each cause of refusals, cut-offs and unscored rows."""
    failures = (_failure_text(role, cause) for role, cause in outcomes.items() if cause)
    return (*failures, *(setback.text for setback in setbacks(rollouts)))


def _latest_outcomes(history: History) -> dict[str, str]:
    return {role: cause for step in history.steps for role, cause in step.advisers.items()}


def _cause(reply: Reply) -> str:
    if reply.stop == "refused":
        return REFUSED
    if reply.stop == "cut off":
        return CUT_OFF if reply.text.strip() else THINKING
    return ""


def _is_needed(task: Task, role: str, cause: str) -> bool:
    """Rollouts stand in for the judge. A model that rambles on is only weak, where the search has a way round it."""
    if not task.mutable:
        return True
    if role == "mutator":
        return cause != CUT_OFF or not task.options.examples
    return role == "blamer" and cause != CUT_OFF
