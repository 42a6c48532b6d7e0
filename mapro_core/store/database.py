"""The workspace's one SQLite file: opening, migrating, and transactions from any thread or process."""

import errno
import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from mapro_core.errors import InputError, MaproError

MIGRATIONS = Path(__file__).parent / "migrations"
APPLICATION_ID = 0x4D415052  # "MAPR"
BUSY_SECONDS = 120
CHECKED_BYTES = 64 * 2**20  # A larger file would slow every command, so damage in it is reported where it is met.
_DISK_FULL = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
_NOT_ALLOWED = (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM)


class Database:
    """Opens the file, creating or migrating it first. One object serves all the threads of a process.

    A file that cannot be written, on a read-only or a full disk, is opened for reading. `unwritable` then says why.
    """

    def __init__(self, path: str | Path, migrations: Path = MIGRATIONS) -> None:
        self.path = Path(path).resolve()
        self.unwritable = ""
        self._migrations = migrations
        self._latest = max(int(folder.name) for folder in migrations.iterdir() if folder.name.isdigit())
        self._lock = threading.RLock()
        with self._explained():
            try:
                self._open_for_writing()
            except OSError as error:
                if not os.access(self.path, os.R_OK):
                    raise InputError(
                        f"The workspace {self.path.parent} cannot be used: {error.strerror}. "
                        "Set MAPRO_HOME to a folder that you can write to."
                    ) from error
                self._open_for_reading(str(error.strerror))
            except sqlite3.OperationalError as error:
                if _code(error) not in (*_DISK_FULL, *_NOT_ALLOWED):
                    raise
                self._open_for_reading(str(error))

    def check_writable(self) -> None:
        if self.unwritable:
            raise self._read_only()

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

    def _open_for_writing(self) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        if self.path.exists() and not os.access(self.path, os.W_OK):  # SQLite would not say so until the first write.
            raise PermissionError(errno.EACCES, "the file is read-only")
        with FileLock(self.path.with_suffix(".lock")), ExitStack() as on_failure:
            version = 0
            if self.path.exists():
                with closing(self._connect("mode=ro")) as file:  # so that a file that has to be refused is not changed
                    version = self._format_of(file)
            self._connection = on_failure.enter_context(closing(self._connect("mode=rwc")))
            if 0 < version < self._latest:
                self._back_up(Path(f"{self.path}.format-{version}.backup"))
            for setting in ("journal_mode = WAL", "synchronous = NORMAL", "secure_delete = ON"):
                self._connection.execute(f"PRAGMA {setting}")
            self._migrate(version)
            self._connection.execute("PRAGMA foreign_keys = ON")
            on_failure.pop_all()

    def _open_for_reading(self, reason: str) -> None:
        # Only as "immutable" does SQLite create no file beside it, but then it would miss what the log still holds.
        log = Path(f"{self.path}-wal")
        self._connection = self._connect("mode=ro" if log.exists() and log.stat().st_size else "immutable=1")
        if (version := self._format_of(self._connection)) < self._latest:
            with closing(self._connection) as file:
                self._connection = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
                file.backup(self._connection)
            self._migrate(version)
        self._connection.execute("PRAGMA query_only = ON")
        self.unwritable = reason

    def _connect(self, how: str) -> sqlite3.Connection:
        address = f"{self.path.as_uri()}?{how}"
        return sqlite3.connect(address, BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True)

    def _back_up(self, path: Path) -> None:
        try:
            with closing(sqlite3.connect(path)) as backup:
                self._connection.backup(backup)
        except sqlite3.Error:
            path.unlink(missing_ok=True)
            raise

    def _migrate(self, version: int) -> None:
        for number in range(version + 1, self._latest + 1):
            files = sorted((self._migrations / str(number)).glob("*.sql"))
            script = "\n".join(file.read_text(encoding="utf-8") for file in files)
            with self._connection:
                self._connection.executescript(
                    f"BEGIN IMMEDIATE;\n{script}\n"
                    f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {number};"
                )

    def _format_of(self, file: sqlite3.Connection) -> int:
        """The file's format number. A file that cannot be used is refused."""
        application, version, tables = file.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables and application != APPLICATION_ID:
            raise InputError(f"{self.path} is not a MAPRO workspace. Move it, or set MAPRO_HOME to another folder.")
        if version > self._latest:
            raise InputError(
                f"{self.path} was written by a newer release (format {version}; this one reads up to {self._latest}). "
                "Upgrade MAPRO, or set MAPRO_HOME to another folder. The file was not changed."
            )
        worth_checking = version < self._latest or self.path.stat().st_size <= CHECKED_BYTES
        if worth_checking and file.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise self._damaged()
        return int(version)

    def _read_only(self) -> MaproError:
        return MaproError(
            f"The workspace {self.path.parent} cannot be written ({self.unwritable}), so its runs can only be read and "
            "exported. Check its permissions and the disk's free space, then start again."
        )

    def _damaged(self) -> InputError:
        return InputError(
            f"The workspace file {self.path} is damaged. Restore it from a backup, or move it away to start afresh."
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except UnicodeEncodeError as error:  # Such as a name that was typed in a terminal with another encoding.
            raise InputError(f"{error.object[:80]!a} is not UTF-8 text, so it cannot be stored or found.") from None
        except sqlite3.DatabaseError as error:
            code = _code(error)
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise self._damaged() from error
            if code in _NOT_ALLOWED and self.unwritable:
                raise self._read_only() from error
            if code in _DISK_FULL:
                raise MaproError(
                    f"The disk that holds {self.path} is full or failing ({error}). Free some space, then resume."
                ) from error
            if code in (sqlite3.SQLITE_BUSY, *_NOT_ALLOWED):
                raise MaproError(
                    f"{self.path} cannot be written ({error}). Check its permissions, and that no other program has it."
                ) from error
            raise


def _code(error: sqlite3.Error) -> int:
    """The primary result code, which is the low byte of the extended one."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
