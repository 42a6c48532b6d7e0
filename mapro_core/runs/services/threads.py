"""Concurrent work that can be abandoned at once."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from typing import TypeVar

from mapro_core.models.gate import Gate
from mapro_core.models.halt import POLL_SECONDS, CancelledError

Item = TypeVar("Item")
Result = TypeVar("Result")


class Threads:
    """A `Lab.each` with spare threads, so that the gate's slots stay full while some threads score or wait to retry."""

    def __init__(self, gate: Gate, concurrency: int) -> None:
        self._gate = gate
        self._width = 2 * concurrency
        self.cancelled = threading.Event()

    def cancel(self) -> None:
        self.cancelled.set()
        self._gate.cancel()

    def __call__(self, work: Callable[[Item], Result], items: Iterable[Item], /) -> list[Result]:
        # A pool per call, so that work may itself call `each`.
        pool = ThreadPoolExecutor(self._width)
        try:
            futures = [pool.submit(copy_context().run, work, item) for item in items]
            for future in futures:
                while not wait([future], POLL_SECONDS).done:
                    if self.cancelled.is_set():
                        raise CancelledError
                future.result()
            return [future.result() for future in futures]
        except BaseException as error:
            self._gate.cancel(error)  # With its cause, which an enclosing call must raise too.
            raise
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
