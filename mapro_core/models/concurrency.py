"""A limit on calls in flight that halves when the server struggles and climbs back while it does not."""

import math
import threading
import time

from mapro_core.models.stop_signal import POLL_SECONDS, StopSignal

DEFAULT_CONCURRENCY = 8
MOST_CONCURRENCY = 256


class ConcurrencyLimit:
    """A semaphore whose size changes as TCP's window does."""

    def __init__(self, most: int, stop: StopSignal) -> None:
        self.limit = float(most)
        self._most = most
        self._stop = stop
        self._in_flight = 0
        self._halved_at = -math.inf
        self._released = threading.Condition()

    def acquire(self) -> float:
        """Wait until another call may go out, and return the time to hand back to `release`."""
        with self._released:
            self._stop.check()
            while self._in_flight >= int(self.limit):
                self._released.wait(POLL_SECONDS)
                self._stop.check()
            self._in_flight += 1
            return time.monotonic()

    def release(self, acquired_at: float, *, overloaded: bool = False) -> None:
        with self._released:
            self._in_flight -= 1
            if not overloaded:
                self.limit = min(self._most, self.limit + 1 / self.limit)
            elif acquired_at >= self._halved_at:  # A call that was already out belongs to the same overload.
                self.limit = max(1.0, self.limit / 2)
                self._halved_at = time.monotonic()
            self._released.notify(max(0, int(self.limit) - self._in_flight))

    def wait_until_idle(self, seconds: float) -> None:
        with self._released:
            self._released.wait_for(lambda: not self._in_flight, seconds)
