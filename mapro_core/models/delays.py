"""What is holding a gate's requests up, in a sentence for whoever is waiting."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

QUIET_SECONDS = 10.0  # A shorter wait for a reply is not worth a word.


class Trouble:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._sent: dict[object, tuple[str, float]] = {}  # by attempt: the model, and when it was sent
        self._retrying: dict[str, tuple[str, str, float]] = {}  # by request: the model, why, and when it is due
        self._answered: dict[str, float] = {}  # by model: when it last replied

    @contextmanager
    def awaiting(self, model: str) -> Iterator[None]:
        """Time one attempt."""
        attempt = object()
        with self._lock:
            self._sent[attempt] = model, time.monotonic()
        try:
            yield
            self._answered[model] = time.monotonic()
        finally:
            with self._lock:
                del self._sent[attempt]

    def retrying(self, key: str, model: str, why: str, wait: float) -> None:
        with self._lock:
            self._retrying[key] = model, why, time.monotonic() + wait

    def settled(self, key: str) -> None:
        with self._lock:
            self._retrying.pop(key, None)

    def sentence(self) -> str | None:
        now = time.monotonic()
        with self._lock:
            retrying, sent = list(self._retrying.values()), list(self._sent.values())
        silences = [(now - max(since, self._answered.get(model, since)), model) for model, since in sent]
        silence, silent = max(silences, default=(0.0, ""))
        if silence >= QUIET_SECONDS:
            return f"{silent}: no reply for {silence:.0f} s."
        if not retrying:
            return None
        model, why, due = min(retrying, key=lambda retry: retry[2])
        return f"{model}: {why}, retrying" + (f" in {math.ceil(due - now)} s." if due > now else ".")
