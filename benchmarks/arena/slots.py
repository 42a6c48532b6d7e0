"""A provider's limits for the wall-time measure: a fixed latency, so many slots, and a count of how many are busy."""

import threading
import time
from contextlib import AbstractContextManager, nullcontext

from benchmarks.arena.calls import Answer, Call, Client


class Slots:
    """A client that holds a slot for `latency` seconds on every call. With no `count`, no call waits for a slot."""

    def __init__(self, client: Client, latency: float = 0.0, count: int | None = None) -> None:
        self.most_busy = 0
        self._client = client
        self._latency = latency
        self._slot: AbstractContextManager[object] = threading.Semaphore(count) if count else nullcontext()
        self._busy = 0
        self._busy_seconds = 0.0
        self._lock = threading.Lock()

    def ask(self, call: Call) -> Answer:
        with self._slot:
            started = time.monotonic()
            with self._lock:
                self._busy += 1
                self.most_busy = max(self.most_busy, self._busy)
            try:
                if self._latency:
                    time.sleep(self._latency)
                return self._client.ask(call)
            finally:
                with self._lock:
                    self._busy -= 1
                    self._busy_seconds += time.monotonic() - started

    def mean_busy(self, seconds: float) -> float:
        """How many slots were busy on average, over a run that took so long."""
        return self._busy_seconds / seconds
