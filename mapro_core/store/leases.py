"""One worker per run. A lease is a lock on a file, so the system frees it the moment its holder dies."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import BaseFileLock, FileLock, Timeout

from mapro_core.errors import MaproError
from mapro_core.store.database import Database

TURN = "turn"  # the lock that is held while any lease is taken or looked at


class LeaseTakenError(MaproError):
    """Another worker, in this process or another, has the run."""


class Leases:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._folder = database.path.parent / "leases"

    @contextmanager
    def hold(self, run: str) -> Iterator[None]:
        """Hold the run's lease, or raise LeaseTakenError at once. Any thread may end the block."""
        self._database.check_writable()
        try:
            with self._lock(TURN):
                lease = self._take(run)
        except OSError as error:
            raise MaproError(
                f"{self._folder} cannot be written: {error.strerror}. Check its permissions and the disk's free space."
            ) from error
        if lease is None:
            raise LeaseTakenError(f"Run {run} is being worked on by another command or the app. Pause it there first.")
        try:
            yield
        finally:
            lease.release()

    def held(self, run: str) -> bool:
        # Looking means taking the lease for a moment. Taking turns keeps that from being mistaken for a worker.
        try:
            with self._lock(TURN):
                if lease := self._take(run):
                    lease.release()
        except OSError:  # Where no lock file can be written, no worker can start.
            return False
        return lease is None

    def _take(self, run: str) -> BaseFileLock | None:
        lease = self._lock(run)
        try:
            lease.acquire(blocking=False)
        except Timeout:
            return None
        return lease

    def _lock(self, name: str) -> BaseFileLock:
        self._folder.mkdir(exist_ok=True)
        return FileLock(self._folder / f"{name}.lock", thread_local=False)
