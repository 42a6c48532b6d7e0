"""What work costs, counted alike whether its replies were sent for or came from the cache."""

import math
import threading
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

CHARACTERS_PER_TOKEN = 4


@dataclass(frozen=True)
class Cost:
    """`dollars` leaves out the models that have no price."""

    calls: float = 0.0
    tokens: float = 0.0
    dollars: float = 0.0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.calls + other.calls, self.tokens + other.tokens, self.dollars + other.dollars)

    def __sub__(self, other: "Cost") -> "Cost":
        return self + other * -1

    def __mul__(self, times: float) -> "Cost":
        return Cost(self.calls * times, self.tokens * times, self.dollars * times)

    def over(self, other: "Cost") -> float:
        """How many times the other this is: in dollars, else in tokens where there is no price, else in calls."""
        if self.dollars and other.dollars:
            return self.dollars / other.dollars
        if other.tokens:
            return self.tokens / other.tokens
        return self.calls / other.calls if other.calls else math.inf


def summed(costs: Iterable[Cost]) -> Cost:
    """Exact, so that the order in which replies arrived cannot change a plan."""
    columns = zip(*((cost.calls, cost.tokens, cost.dollars) for cost in costs), strict=True)
    return Cost(*map(math.fsum, columns))


def tokens_in(text: str) -> int:
    """A guess. It goes by bytes, since a character of most other scripts takes more of a token than a Latin one."""
    return math.ceil(len(text.encode(errors="replace")) / CHARACTERS_PER_TOKEN)


class Bill:
    """The distinct requests of one piece of work, leaving out those whose keys are among the `paid`.

    `most` is the largest sum that the gate sets aside for one of them while it is in flight.
    """

    def __init__(self, paid: Container[str] = ()) -> None:
        self._paid = paid
        self._lock = threading.Lock()
        self.items: dict[str, tuple[str, Cost]] = {}
        self.most = 0.0
        self._seconds: dict[str, float | None] = {}

    def add(self, key: str, role: str, cost: Cost, most: float, seconds: float | None = None) -> None:
        with self._lock:
            self.most = max(self.most, most)
            if key not in self._paid:
                self.items[key] = role, cost
                self._seconds[key] = seconds

    @property
    def total(self) -> Cost:
        with self._lock:
            return summed(cost for _, cost in self.items.values())

    def of_roles(self, roles: Container[str]) -> Cost:
        with self._lock:
            return summed(cost for role, cost in self.items.values() if role in roles)

    def seconds(self, role: str) -> float | None:
        """What the role's calls took when they were sent, added up. None unless each was timed."""
        with self._lock:
            taken = [self._seconds[key] for key, (its_role, _) in self.items.items() if its_role == role]
        timed = [seconds for seconds in taken if seconds is not None]
        return math.fsum(timed) if len(timed) == len(taken) else None


_open_bills: ContextVar[tuple[Bill, ...]] = ContextVar("open_bills", default=())


@contextmanager
def billing(bill: Bill) -> Iterator[Bill]:
    """Put each request made inside on the bill. A thread joins in by running in a copy of this context."""
    outside = _open_bills.set((*_open_bills.get(), bill))
    try:
        yield bill
    finally:
        _open_bills.reset(outside)


def charge(key: str, role: str, cost: Cost, most: float = 0.0, seconds: float | None = None) -> None:
    for bill in _open_bills.get():
        bill.add(key, role, cost, most, seconds)
