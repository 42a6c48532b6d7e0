"""The measures of time and memory that the scripts here share."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def timed(what: str, times: int = 1) -> Iterator[None]:
    """Print how long the block took by the clock, divided by the `times` that it does its work."""
    began = time.perf_counter()
    yield
    print(f"{what}: {(time.perf_counter() - began) / times:.2f} s", flush=True)


def peak_megabytes(usage) -> float:
    """Of what `resource.getrusage` or `os.wait4` gives. macOS counts in bytes, and Linux in kilobytes."""
    return usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
