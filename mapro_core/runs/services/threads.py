"""Concurrent work that can be abandoned at once."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from typing import TypeVar

from mapro_core.models.gate import Gate
from mapro_core.models.stop_signal import POLL_SECONDS

THREADS_PER_CALL = 2  # So that the gate stays full while some threads score, or wait to retry.

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_in_threads(gate: Gate, work: Callable[[Item], Result], items: Iterable[Item], /) -> list[Result]:
    """Like `Executor.map`, but it stops waiting once the gate is shut, and a failure shuts the gate."""
    pool = ThreadPoolExecutor(THREADS_PER_CALL * gate.concurrency)  # Its own, so that `work` may call this too.
    try:
        futures = [pool.submit(copy_context().run, work, item) for item in items]
        results = []
        for future in futures:
            while not wait([future], POLL_SECONDS).done:
                gate.check()
            results.append(future.result())
        return results
    except BaseException as error:
        gate.cancel(error)  # With its cause, which an enclosing call must raise too.
        raise
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
