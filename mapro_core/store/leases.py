"""One worker per run. A lease is a lock on a file, so the system frees it the moment its holder dies."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import BaseFileLock, FileLock, Timeout

from mapro_core.errors import MaproError
from mapro_core.store.database import Database


class LeaseTakenError(MaproError):
    """Another worker, in this process or another, has the run."""


class Leases:
    def __init__(self, database: Database) -> None:
        self._folder = database.path.parent / "leases"
        self._folder.mkdir(exist_ok=True)

    @contextmanager
    def hold(self, run: str) -> Iterator[None]:
        """Hold the run's lease, or raise LeaseTakenError at once. Any thread may end the block."""
        with self._lock("turn"):
            lease = self._take(run)
        if lease is None:
            raise LeaseTakenError(f"Run {run} is being worked on by another command or the app. Pause it there first.")
        try:
            yield
        finally:
            lease.release()

    def held(self, run: str) -> bool:
        # Looking means taking the lease for a moment. Taking turns keeps that from being mistaken for a worker.
        with self._lock("turn"):
            if lease := self._take(run):
                lease.release()
        return lease is None

    def _take(self, run: str) -> BaseFileLock | None:
        lease = self._lock(run)
        try:
            lease.acquire(blocking=False)
        except Timeout:
            return None
        return lease

    def _lock(self, name: str) -> BaseFileLock:
        return FileLock(self._folder / f"{name}.lock", thread_local=False)
