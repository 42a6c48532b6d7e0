"""How long to wait before another attempt, and when to give up."""

import random
from dataclasses import dataclass

from tenacity import RetryCallState

from mapro_core.models.calls import TransientError


@dataclass(frozen=True)
class Retries:
    """Waits double from `first` to `longest` seconds. A Retry-After beyond `longest_asked` halts the run instead.

    `billed_attempts` is for a server that bills for replies which cannot be used.
    """

    attempts: int = 10
    unsent_attempts: int = 7
    billed_attempts: int = 3
    first: float = 0.1
    longest: float = 15.0
    longest_asked: float = 300.0

    def wait(self, state: RetryCallState) -> float:
        backoff = min(self.longest, self.first * 2.0 ** (state.attempt_number - 1)) * random.uniform(0.5, 1)
        return max(backoff, failure_of(state).wait or 0)

    def stop(self, state: RetryCallState) -> bool:
        failure = failure_of(state)
        attempts = self.attempts
        if failure.billed:
            attempts = self.billed_attempts
        elif failure.fate == "unsent":
            attempts = self.unsent_attempts
        return state.attempt_number >= attempts or self.is_too_long(failure.wait)

    def is_too_long(self, asked_wait: float | None) -> bool:
        return asked_wait is not None and asked_wait > self.longest_asked


def failure_of(state: RetryCallState) -> TransientError:
    failure = state.outcome and state.outcome.exception()
    assert isinstance(failure, TransientError)
    return failure
