"""A run's caps, and the reservations that keep concurrent calls within them."""

import math
import threading
from dataclasses import dataclass

from mapro_core.errors import InputError
from mapro_core.models.ledger import Spend
from mapro_core.models.stop_signal import POLL_SECONDS, StopSignal

DEFAULT_CALLS = 2000
DEFAULT_COST = 5.0
MOST_CALLS = 10**9


class BudgetError(Exception):
    """The next call would pass a cap, and was not sent."""


@dataclass(frozen=True)
class Caps:
    """The most attempts, and the most dollars, that a run may spend."""

    calls: int = DEFAULT_CALLS
    cost: float | None = None

    def __post_init__(self) -> None:
        if not 0 < self.calls <= MOST_CALLS:
            raise InputError(f"The cap on calls is {self.calls}. Give a number from 1 to {MOST_CALLS:,}.")
        if self.cost is not None and not 0 < self.cost < math.inf:
            raise InputError(f"The cap on cost is {self.cost}. Give a number of dollars above 0.")


class SpendingLimit:
    """Keeps concurrent calls within the caps: each reserves the most that it can cost, and then settles."""

    def __init__(self, caps: Caps, spent: Spend, stop: StopSignal) -> None:
        self.caps = caps
        self.calls = spent.calls
        self.cost = spent.cost
        self._reserved: list[float] = []
        self._stop = stop
        self._settled = threading.Condition()

    def reserve(self, most: float) -> None:
        """Take one call and the most it can cost. Calls in flight may give some back, so wait for them if need be."""
        with self._settled:
            while shortfall := self._shortfall(most):
                if not self._reserved:
                    raise BudgetError(shortfall)
                self._settled.wait(POLL_SECONDS)
                self._stop.check()
            self.calls += 1
            self._reserved.append(most)

    def settle(self, most: float, cost: float, *, sent: bool) -> None:
        with self._settled:
            self._reserved.remove(most)
            self.cost += cost
            if not sent:
                self.calls -= 1
            self._settled.notify_all()

    def _shortfall(self, most: float) -> str | None:
        caps = self.caps
        if self.calls >= caps.calls:
            return f"The cap of {caps.calls:,} calls is spent."
        if caps.cost is not None and self.cost + sum(self._reserved) + most > caps.cost:
            return f"The next call could pass the cap of ${caps.cost:g}, of which ${self.cost:.4f} is spent."
        return None
