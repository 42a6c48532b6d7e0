"""The signal that stops every thread in a gate, on a cancel or a fatal cause."""

import copy
import threading
from concurrent.futures import Future, wait
from typing import TypeVar

from mapro_core.errors import MaproError

POLL_SECONDS = 0.1  # The longest that a waiting thread takes to notice a stop.

Result = TypeVar("Result")


class CancelledError(Exception):
    """The gate was cancelled, by Ctrl-C, Pause or Stop."""


class StopSignal:
    """A `threading.Event` with a cause. Once it is set, every wait that goes through it raises that cause."""

    def __init__(self) -> None:
        self._event = threading.Event()
        self._causes: list[Exception] = []

    def set(self, cause: Exception) -> None:
        """The first cause is the one that every thread raises."""
        self._causes.append(cause)
        self._event.set()

    def check(self) -> None:
        if self._event.is_set():
            cause = self._causes[0]
            # Each thread gets its own copy to add notes to. Another library's exception may not be copyable.
            raise copy.copy(cause) if isinstance(cause, MaproError | CancelledError) else cause

    def sleep(self, seconds: float) -> None:
        self._event.wait(seconds)
        self.check()

    def result(self, future: Future[Result]) -> Result:
        while not wait([future], POLL_SECONDS).done:
            self.check()
        return future.result()
