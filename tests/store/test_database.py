import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from mapro_core.errors import InputError, MaproError
from mapro_core.store.database import MIGRATIONS, Database


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "a folder #1 é" / "mapro.db"
    with closing(Database(path)) as database:
        for number in range(50):
            database.query("INSERT INTO replies VALUES (?, ?)", (number, "text " * 200))
    return path


def change(path, sql):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(sql).fetchall()


def with_migration(tmp_path, sql):
    folder = shutil.copytree(MIGRATIONS, tmp_path / "migrations", dirs_exist_ok=True)
    following = folder / str(len(list(MIGRATIONS.iterdir())) + 1)
    following.mkdir(exist_ok=True)
    (following / "next.sql").write_text(sql, encoding="utf-8")
    return folder


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda path: change(path, "PRAGMA user_version = 99"), "newer release"),
        (lambda path: change(path, "PRAGMA application_id = 7"), "not a MAPRO workspace"),
        (lambda path: path.write_bytes(b"not a database" * 99), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:20_000]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-8192] + b"\xff" * 8192), "damaged"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_untouched(path, spoil, words):
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(InputError, match=words):
        Database(path)
    assert path.read_bytes() == before


def test_a_migration_follows_a_backup(path, tmp_path):
    database = Database(path, with_migration(tmp_path, "DELETE FROM replies;"))
    [backup] = path.parent.glob("*.backup")
    assert database.query("SELECT count(*) FROM replies") == [(0,)]
    assert Database(backup).query("SELECT count(*) FROM replies") == [(50,)]


def test_a_migration_that_fails_changes_nothing(path, tmp_path):
    with pytest.raises(sqlite3.OperationalError):
        Database(path, with_migration(tmp_path, "DELETE FROM replies; DROP TABLE absent;"))
    assert Database(path).query("SELECT count(*) FROM replies") == [(50,)]


def test_a_file_in_place_of_the_folder_is_explained(path):
    with pytest.raises(InputError, match="MAPRO_HOME"):
        Database(path / "mapro.db")


def test_a_full_disk_is_named_and_the_transaction_undone(path):
    database = Database(path)
    database.query("PRAGMA max_page_count = 1")
    with pytest.raises(MaproError, match="is full"), database.transaction() as sql:
        sql.execute("DELETE FROM replies WHERE key = '1'")
        sql.execute("INSERT INTO replies VALUES ('big', zeroblob(99999))")
    assert database.query("SELECT count(*) FROM replies") == [(50,)]


def test_processes_and_threads_that_create_and_write_at_once_lose_nothing(tmp_path):
    program = """
import sys
from concurrent.futures import ThreadPoolExecutor
from mapro_core.store.database import Database

def count(database):
    with database.transaction() as sql:
        sql.execute("INSERT INTO replies VALUES (?, '')", sql.execute("SELECT count(*) FROM replies").fetchone())

list(ThreadPoolExecutor(4).map(count, [Database(sys.argv[1])] * 100))
"""
    workers = [subprocess.Popen([sys.executable, "-c", program, tmp_path / "mapro.db"]) for _ in range(4)]
    assert [worker.wait() for worker in workers] == [0] * 4
    assert change(tmp_path / "mapro.db", "SELECT count(*) FROM replies") == [(400,)]
