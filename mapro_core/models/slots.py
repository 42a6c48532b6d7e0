"""A limit on calls in flight that halves when the server struggles and climbs back while it does not."""

import threading
import time

from mapro_core.models.halt import POLL_SECONDS, Halt


class Slots:
    def __init__(self, most: int, halt: Halt) -> None:
        self.limit = float(most)
        self._most = most
        self._halt = halt
        self._busy = 0
        self._halved = -1.0
        self._freed = threading.Condition()

    def take(self) -> float:
        """Wait for a slot, and return the time to hand back to `free`."""
        with self._freed:
            self._halt.check()
            while self._busy >= int(self.limit):
                self._freed.wait(POLL_SECONDS)
                self._halt.check()
            self._busy += 1
            return time.monotonic()

    def free(self, taken: float, *, struggled: bool = False) -> None:
        with self._freed:
            self._busy -= 1
            if not struggled:
                self.limit = min(self._most, self.limit + 1 / self.limit)
            elif taken >= self._halved:  # Calls that were already out belong to the overload just answered.
                self.limit = max(1.0, self.limit / 2)
                self._halved = time.monotonic()
            self._freed.notify(max(0, int(self.limit) - self._busy))
