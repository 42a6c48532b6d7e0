"""The signal that stops every thread in a gate, on a cancel or a fatal cause."""

import copy
import threading
from concurrent.futures import Future, wait
from typing import TypeVar

POLL_SECONDS = 0.1

Result = TypeVar("Result")


class CancelledError(Exception):
    """The gate was cancelled, by Ctrl-C, Pause or Stop."""


class Halt:
    def __init__(self) -> None:
        self._event = threading.Event()
        self._causes: list[Exception] = []

    def set(self, cause: Exception) -> None:
        """The first cause is the one that every thread raises."""
        self._causes.append(cause)
        self._event.set()

    def check(self) -> None:
        if self._event.is_set():
            raise copy.copy(self._causes[0])

    def sleep(self, seconds: float) -> None:
        self._event.wait(seconds)
        self.check()

    def result(self, future: Future[Result]) -> Result:
        while not wait([future], POLL_SECONDS).done:
            self.check()
        return future.result()
