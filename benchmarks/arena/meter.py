"""One cache of model answers for all optimizers, and a bill for each run of an optimizer."""

import threading
import zlib
from collections import Counter
from dataclasses import dataclass, replace

from benchmarks.arena.calls import ADVISER, Answer, Backend, Call, Client
from benchmarks.arena.journal import Journal

MILLION = 1_000_000
AGENT_TEMPERATURE = 0.0


@dataclass(frozen=True)
class Prices:
    """Dollars per million input and output tokens."""

    agent: tuple[float, float] = (1, 5)
    adviser: tuple[float, float] = (3, 15)

    def cost(self, model: str, answer: Answer) -> float:
        per_input, per_output = self.adviser if model == ADVISER else self.agent
        return (answer.input_tokens * per_input + answer.output_tokens * per_output) / MILLION


EQUAL_TOKENS = Prices(agent=(1, 1), adviser=(1, 1))
"""A dollar is a million tokens of any kind."""


@dataclass(frozen=True)
class Spend:
    agent_dollars: float = 0.0
    adviser_dollars: float = 0.0
    agent_calls: int = 0
    adviser_calls: int = 0

    @property
    def dollars(self) -> float:
        return self.agent_dollars + self.adviser_dollars


class RunCache:
    """Passes each distinct call on once, even when several threads make it at the same time."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._answers: dict[Call, Answer] = {}
        self._locks: dict[Call, threading.Lock] = {}

    def ask(self, call: Call) -> Answer:
        with self._locks.setdefault(call, threading.Lock()):
            if call not in self._answers:
                self._answers[call] = self._client.ask(call)
            return self._answers[call]


class Meter:
    """Answers from the journal, or else from the backend.

    All runs share the agents' answers, and no two runs share the adviser's. With `replies_vary`, a run that repeats an
    agent's call gets a new draw, and its nth draw is every other run's nth.
    """

    def __init__(
        self, backend: Backend, prices: Prices | None = None, journal: Journal | None = None, replies_vary: bool = False
    ) -> None:
        self.prices = prices or Prices()
        self._backend = backend
        self._journal = journal or Journal()
        self._replies_vary = replies_vary

    def answer(self, call: Call, run: str, repeat: int) -> Answer:
        """`repeat` is how often the run has made this call before."""
        if call.model == ADVISER:
            call = replace(call, seed=zlib.crc32(f"{run} {repeat}".encode()) // 2)  # Servers take a signed 32-bit seed.
        else:
            call = replace(call, temperature=AGENT_TEMPERATURE, seed=repeat if self._replies_vary else 0)
        return self._journal.get(call) or self._journal.add(call, self._backend(call))


class Bill:
    """One run's way to the meter. It charges every call that it receives, whether or not the journal had the answer."""

    def __init__(self, meter: Meter, run: str) -> None:
        self.spend = Spend()
        self._meter = meter
        self._run = run
        self._received: Counter[Call] = Counter()
        self._lock = threading.Lock()

    def ask(self, call: Call) -> Answer:
        with self._lock:
            repeat = self._received[call]
            self._received[call] += 1
        answer = self._meter.answer(call, self._run, repeat)
        cost = self._meter.prices.cost(call.model, answer)
        with self._lock:
            old = self.spend
            if call.model == ADVISER:
                self.spend = replace(
                    old, adviser_dollars=old.adviser_dollars + cost, adviser_calls=old.adviser_calls + 1
                )
            else:
                self.spend = replace(old, agent_dollars=old.agent_dollars + cost, agent_calls=old.agent_calls + 1)
        return answer
