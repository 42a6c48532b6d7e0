"""Nothing is lost, leaked or crashed: files, pipes, disks and damaged workspaces."""

import gzip
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from mapro_core.runs.workspace import Workspace
from tests.runs.world import BETTER, PIPELINE, as_csv, records

MAPRO = [sys.executable, "-m", "mapro_core"]
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full, limits and any bytes in a file name")


@pytest.fixture
def run(mapro, moods):
    return mapro("optimize", *moods, "--no-mutations", "--max-calls", 200, "--concurrency", 16, "--json")["run"]


def test_no_file_is_replaced_without_force(mapro, run):
    for command in (
        ["export", run, "--out", "."],
        ["save", run, "moods.yaml"],
        ["report", run, "--html", "moods.yaml"],
    ):
        Path("moods.yaml").write_text("Edited since.", encoding="utf-8")
        assert "--force" in mapro(*command, code=2).stderr
        assert Path("moods.yaml").read_bytes() == b"Edited since."
        mapro(*command, "--force")
        assert Path("moods.yaml").read_bytes() != b"Edited since."


def test_a_saved_run_cannot_export_outside_the_folder(mapro, moods):
    Path("prompt.md").write_text("You label the review.\n", encoding="utf-8")
    Path("moods.yaml").write_text(PIPELINE.replace("prompt: You label the review.", "prompt_file: prompt.md"), "utf-8")
    run = mapro("optimize", *moods, "--no-mutations", "--max-calls", 200, "--json")["run"]
    assert BETTER in mapro("export", run).stdout
    Path("prompts.diff").write_bytes(mapro("export", run, "--format", "diff").stdout_bytes)
    subprocess.run(["git", "apply", "prompts.diff"], check=True)
    mapro("export", run, "--out", "best")
    assert Path("best/prompt.md").read_bytes() == Path("prompt.md").read_bytes() == BETTER.encode()
    mapro("save", run, "run.json.gz")
    saved = gzip.decompress(Path("run.json.gz").read_bytes())
    Path("run.json.gz").write_bytes(gzip.compress(saved.replace(b"prompt.md", b"../escaped.md")))
    opened = mapro("open", "run.json.gz", "--json")["run"]
    assert "outside" in mapro("export", opened, "--out", "other", code=2).stderr and not Path("escaped.md").exists()


def test_deleting_a_run_keeps_the_replies_that_evaluate_and_confirm_paid_for(mapro, moods, run, server):
    Path("new.csv").write_text(as_csv(records(6, first=100)), encoding="utf-8")
    mapro("confirm", run, "--data", "new.csv")
    mapro("evaluate", *moods, "--rows", 5)
    mapro("delete", run, "--yes")
    assert mapro("evaluate", *moods, "--rows", 5, "--json")["calls"] == 0
    assert mapro("evaluate", *moods, "--data", "new.csv", "--json")["calls"] == 0
    mapro("delete", "--replies", "--yes")
    assert mapro("evaluate", *moods, "--rows", 5, "--json")["calls"] == 10


def test_confirm_knows_a_row_in_any_letter_case_and_says_when_it_is_used_twice(mapro, run):
    def confirm(rows, code=0):
        Path("new.csv").write_text(as_csv(rows), encoding="utf-8")
        return mapro("confirm", run, "--data", "new.csv", *["--json"] * (not code), code=code)

    def shouted(rows):
        return [{**row, "input": row["input"].replace("Film ", "FILM  ")} for row in rows]

    assert "already used" in confirm(shouted(records()), code=2).stderr
    assert confirm(records(6, first=100))["opened"] == 0
    again = confirm(shouted(records(8, first=100)))
    assert again["opened"] == 6 and "already opened 6 of these 8" in again["notes"][0]


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE setups SET setup = '{' WHERE run = ?",
        "UPDATE setups SET splits = '[1]' WHERE run = ?",
        "DELETE FROM setups WHERE run = ?",
        "UPDATE steps SET body = 'null' WHERE run = ?",
        "DELETE FROM steps WHERE run = ? AND position = 0",
    ],
)
def test_one_damaged_run_harms_no_other_and_can_be_deleted(mapro, run, tmp_path, damage):
    other = mapro("branch", run, "--max-calls", 400, "--json")["run"]
    with closing(sqlite3.connect(tmp_path / "home" / "workspace.db", isolation_level=None)) as file:
        file.execute(damage, (run,))
    assert len(mapro("runs", "--json")["runs"]) == 2
    assert f"mapro delete {run} --yes" in mapro("report", run, code=2).stderr
    mapro("knowledge", "list")
    mapro("export", other)
    mapro("delete", run, "--yes")
    assert [found["run"] for found in mapro("runs", "--json")["runs"]] == [other]


def test_a_read_only_workspace_can_be_read_and_refuses_work(mapro, moods, run, server, tmp_path, monkeypatch):
    Workspace().database.compact()
    home = tmp_path / "copy"
    home.mkdir()
    shutil.copy(tmp_path / "home" / "workspace.db", home)
    before, calls = (home / "workspace.db").read_bytes(), len(server.calls)
    monkeypatch.setenv("MAPRO_HOME", str(home))
    # The tests may run as root, whom no permission stops.
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    assert mapro("runs", "--json")["runs"][0]["status"] == "finished" and BETTER in mapro("export", run).stdout
    for command in (["evaluate", *moods, "--rows", 48], ["delete", run, "--yes"], ["rename", run, "New"]):
        assert "can only be read" in mapro(*command, code=1).stderr
    assert (home / "workspace.db").read_bytes() == before and len(server.calls) == calls


@linux_only
def test_a_full_disk_and_a_closed_pipe_print_no_traceback(run, tmp_path, monkeypatch):
    import resource

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    Workspace().database.compact()
    (tmp_path / "full").mkdir()
    shutil.copy(tmp_path / "home" / "workspace.db", tmp_path / "full")
    monkeypatch.setenv("MAPRO_HOME", str(tmp_path / "full"))
    done = subprocess.run([*MAPRO, "export", run], capture_output=True, text=True, preexec_fn=fill_disk)
    assert BETTER in done.stdout, done.stderr
    reader, closed = os.pipe()
    os.close(reader)
    with Path("/dev/full").open("wb") as full:
        for option in ("--version", "--help"):
            failed = subprocess.run([*MAPRO, option], stdout=full, stderr=subprocess.PIPE, text=True)
            assert failed.returncode == 1 and len(failed.stderr.splitlines()) == 1 and "No space" in failed.stderr
    ended = subprocess.run([*MAPRO, "--version"], stdout=closed, stderr=subprocess.PIPE)
    os.close(closed)
    assert (ended.returncode, ended.stderr) == (141, b"")


@linux_only
def test_names_that_are_not_utf_8_work_from_start_to_finish(mapro, moods, tmp_path, monkeypatch):
    folder = tmp_path / os.fsdecode(b"caf\xe9")
    folder.mkdir()
    monkeypatch.setenv("MAPRO_HOME", str(folder / "home"))
    pipeline, data, metric = (folder / os.fsdecode(b"\xff." + suffix) for suffix in (b"yaml", b"csv", b"py"))
    pipeline.write_text(PIPELINE.replace("name: moods\n", ""), encoding="utf-8")
    shutil.copy("moods.csv", data)
    metric.write_text("def same(output, target):\n    return output == target\n", encoding="utf-8")
    given = [pipeline, *moods[1:], "--data", data, "--no-mutations", "--max-calls", 200]
    assert "Rename it" in mapro("optimize", *given, "--metric", f"{metric}:same", code=2).stderr
    run = mapro("optimize", *given, "--json")["run"]
    assert run in mapro("runs").stdout
    mapro("export", run, "--out", folder / "best")
    mapro("save", run, folder / "run.json.gz")
    mapro("report", mapro("open", folder / "run.json.gz", "--json")["run"], "--html", folder / "report.html")
    assert "not UTF-8" in mapro("rename", run, pipeline.name, code=2).stderr


@linux_only
def test_an_export_to_a_terminal_has_no_control_characters(mapro, moods):
    import pty

    Path("moods.yaml").write_text(PIPELINE.replace("You read the review.", r'"Read\e[2J it\0."'), encoding="utf-8")
    run = mapro("optimize", *moods, "--no-mutations", "--max-calls", 200, "--json")["run"]
    assert "\x1b" in json.loads(mapro("export", run, "--format", "json").stdout)["reader"]
    screen, terminal = pty.openpty()
    subprocess.run([*MAPRO, "export", run, "--format", "dot"], stdout=terminal, check=True)
    shown = os.read(screen, 65536)
    os.close(screen)
    os.close(terminal)
    assert b"[2J" in shown and b"\x1b" not in shown and b"\0" not in shown
