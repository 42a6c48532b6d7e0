"""Where the gate keeps replies and accounts: the interfaces, and versions that last as long as the process."""

import itertools
import threading
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Protocol

from mapro_core.models.calls import Reply, Role


@dataclass(frozen=True)
class Spend:
    """`calls` counts attempts. `cost` is in dollars, and leaves out the `unpriced` calls to models with no price."""

    calls: int = 0
    answered: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0
    unpriced: int = 0


def total(spends: Iterable[Spend]) -> Spend:
    columns = zip(*(vars(spend).values() for spend in spends), strict=True)
    return Spend(*map(sum, columns))


class Cache(Protocol):
    def get(self, key: str) -> Reply | None: ...

    def put(self, key: str, reply: Reply) -> Reply:
        """Keep the reply unless the key has one already, and return the one kept, which a resumed run would see."""

    def drop(self, key: str) -> None: ...


class Ledger(Protocol):
    """The accounts of one run. A cost of None is an unknown price."""

    def use(self, key: str) -> None:
        """Note that the run asked for this request."""

    def used(self) -> int:
        """How many distinct requests the run has asked for."""

    def enter(self, role: Role, cost: float | None) -> int:
        """Enter an attempt that is about to be sent, at the most it can cost."""

    def settle(self, entry: int, cost: float | None, reply: Reply | None) -> bool:
        """Record how the attempt ended. False means that the run was deleted while the call was out."""

    def strike(self, entry: int) -> None:
        """Remove an attempt that the server never got, or turned away unbilled."""

    def by_role(self) -> dict[Role, Spend]: ...


class MemoryCache:
    def __init__(self) -> None:
        self._replies: dict[str, Reply] = {}

    def get(self, key: str) -> Reply | None:
        return self._replies.get(key)

    def put(self, key: str, reply: Reply) -> Reply:
        return self._replies.setdefault(key, reply)

    def drop(self, key: str) -> None:
        self._replies.pop(key, None)


class MemoryLedger:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._numbers = itertools.count()
        self._keys: set[str] = set()
        self._entries: dict[int, tuple[Role, Spend]] = {}

    def use(self, key: str) -> None:
        self._keys.add(key)

    def used(self) -> int:
        return len(self._keys)

    def enter(self, role: Role, cost: float | None) -> int:
        with self._lock:
            entry = next(self._numbers)
            self._entries[entry] = (role, attempt(cost, None))
        return entry

    def settle(self, entry: int, cost: float | None, reply: Reply | None) -> bool:
        with self._lock:
            self._entries[entry] = (self._entries[entry][0], attempt(cost, reply))
        return True

    def strike(self, entry: int) -> None:
        with self._lock:
            del self._entries[entry]

    def by_role(self) -> dict[Role, Spend]:
        with self._lock:
            entries = list(self._entries.values())
        roles = dict.fromkeys(role for role, _ in entries)
        return {role: total(spend for its, spend in entries if its == role) for role in roles}


def attempt(cost: float | None, reply: Reply | None) -> Spend:
    """What one attempt adds to the accounts."""
    unanswered = Spend(calls=1, cost=cost or 0.0, unpriced=1 if cost is None else 0)
    if reply is None:
        return unanswered
    return replace(unanswered, answered=1, input_tokens=reply.all_input_tokens, output_tokens=reply.output_tokens)
