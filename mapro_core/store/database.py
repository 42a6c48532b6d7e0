"""The workspace's one SQLite file: opening, migrating, and transactions from any thread or process."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from mapro_core.errors import InputError, MaproError

MIGRATIONS = Path(__file__).parent / "migrations"
APPLICATION_ID = 0x4D415052  # "MAPR"
BUSY_SECONDS = 120
CHECKED_BYTES = 64 * 2**20  # A larger file would slow every command, so damage in it is reported where it is met.


class Database:
    """Opens the file, creating or migrating it first. One object serves all the threads of a process."""

    def __init__(self, path: str | Path, migrations: Path = MIGRATIONS) -> None:
        self.path = Path(path).resolve()
        self._lock = threading.RLock()
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self.path.with_suffix(".lock")), self._explained():
                self._open(migrations)
        except OSError as error:
            raise InputError(
                f"The workspace {self.path.parent} cannot be used: {error.strerror}. "
                "Set MAPRO_HOME to a folder that you can write to."
            ) from error

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        """Run one statement, as a transaction of its own unless one is open, and return its rows as tuples."""
        with self._lock, self._explained():
            return self._connection.execute(sql, parameters).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Write all or nothing. A transaction inside another joins it."""
        with self._lock, self._explained():
            if self._connection.in_transaction:
                yield self._connection
                return
            with self._connection:
                # Taking the write lock first makes writers queue; upgrading a read would fail at once instead.
                self._connection.execute("BEGIN IMMEDIATE")
                yield self._connection

    def size(self) -> int:
        """The bytes on disk, backups included."""
        return sum(file.stat().st_size for file in self.path.parent.glob(f"{self.path.name}*"))

    def compact(self) -> None:
        """Give free pages back to the disk, and empty the write-ahead log, which still holds deleted text."""
        # The first checkpoint erases the text even on a disk too full for the copy that VACUUM makes.
        for statement in ("PRAGMA wal_checkpoint(TRUNCATE)", "VACUUM", "PRAGMA wal_checkpoint(TRUNCATE)"):
            self.query(statement)

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _open(self, migrations: Path) -> None:
        latest = max(int(folder.name) for folder in migrations.iterdir() if folder.name.isdigit())
        version = self._inspect(latest) if self.path.exists() else 0
        self._connection = sqlite3.connect(self.path, BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        if 0 < version < latest:
            with closing(sqlite3.connect(f"{self.path}.format-{version}.backup")) as backup:
                self._connection.backup(backup)
        for setting in ("journal_mode = WAL", "synchronous = NORMAL", "secure_delete = ON"):
            self._connection.execute(f"PRAGMA {setting}")
        for number in range(version + 1, latest + 1):
            files = sorted((migrations / str(number)).glob("*.sql"))
            script = "\n".join(file.read_text(encoding="utf-8") for file in files)
            with self._connection:
                self._connection.executescript(
                    f"BEGIN IMMEDIATE;\n{script}\n"
                    f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {number};"
                )
        self._connection.execute("PRAGMA foreign_keys = ON")

    def _inspect(self, latest: int) -> int:
        """The file's format number, read without a chance of changing a file that has to be refused."""
        with closing(sqlite3.connect(f"{self.path.as_uri()}?mode=ro", BUSY_SECONDS, uri=True)) as file:
            application, version, tables = file.execute(
                "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
            ).fetchone()
            if tables and application != APPLICATION_ID:
                raise InputError(f"{self.path} is not a MAPRO workspace. Move it, or set MAPRO_HOME to another folder.")
            if version > latest:
                raise InputError(
                    f"{self.path} was written by a newer release (format {version}; this one reads up to {latest}). "
                    "Upgrade MAPRO, or set MAPRO_HOME to another folder. The file was not changed."
                )
            worth_checking = version < latest or self.path.stat().st_size <= CHECKED_BYTES
            if worth_checking and file.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise self._damaged()
        return int(version)

    def _damaged(self) -> InputError:
        return InputError(
            f"The workspace file {self.path} is damaged. Restore it from a backup, or move it away to start afresh."
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise self._damaged() from error
            if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                raise MaproError(
                    f"The disk that holds {self.path} is full or failing ({error}). Free some space, then resume."
                ) from error
            if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM):
                raise MaproError(
                    f"{self.path} cannot be written ({error}). Check its permissions, and that no other program has it."
                ) from error
            raise
