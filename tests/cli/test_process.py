"""What only a real process can show: signals, imports and the app's socket."""

import signal
import socket
import subprocess
import sys
import threading

import pytest

from tests.model_server import HANG
from tests.runs.world import script, write_files

MAPRO = [sys.executable, "-m", "mapro_core"]


def heed_interrupts():
    """Tests started in the background ignore Ctrl-C, and their children would inherit that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def output_and_imports(*arguments):
    command = [sys.executable, "-X", "importtime", *MAPRO[1:], *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return done.stdout, {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_help_imports_no_slow_library():
    printed, imported = output_and_imports("--help")
    assert "optimize" in printed and "typer" in imported
    assert not imported & {"numpy", "networkx", "pydantic", "rich", "streamlit", "sqlite3"}


def test_commands_on_a_stored_run_import_no_sdk(mapro, moods):
    run = mapro("optimize", *moods, "--no-mutations", "--rounds", 1, "--json")["run"]
    slow = {"openai._client", "anthropic._client", "pandas", "scipy.special", "optuna"}
    printed, imported = output_and_imports("report", run)
    assert run in printed and not imported & {*slow, "networkx"}
    _, imported = output_and_imports("branch", run)
    assert "mapro_core.models.openai_api" in imported and not imported & slow


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("name, after", [("SIGINT", 5), ("SIGKILL", 20)])
def test_an_interrupted_run_resumes_to_the_same_result(mapro, moods, server, monkeypatch, tmp_path, name, after):
    options = ["optimize", *moods, "--no-mutations", "--rounds", "2", "--split", "80,10,10", "--concurrency", "4"]
    write_files(tmp_path, 20)
    hanging = threading.Event()
    server.script = lambda call: script(call) if call.number <= after else (hanging.set(), HANG)[1]
    piped = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*MAPRO, *options], preexec_fn=heed_interrupts, **piped) as process:
        assert hanging.wait(60)
        process.send_signal(getattr(signal, name))
        printed, told = process.communicate(timeout=30)
    [stored] = mapro("runs", "--json")["runs"]
    assert stored["status"] == "paused" and not printed and "Traceback" not in told
    if name == "SIGINT":
        assert process.returncode == 130 and f"mapro resume {stored['run']}" in told
    server.script = script
    resumed = mapro("resume", stored["run"], "--json")
    monkeypatch.setenv("MAPRO_HOME", str(tmp_path / "unbroken"))
    unbroken = mapro(*options, "--json")
    assert all(resumed[key] == unbroken[key] for key in ("stopped", "prompts", "test", "rounds"))
    assert 1 <= resumed["calls"] - unbroken["calls"] <= 4


def test_a_port_that_is_taken_is_bad_input(mapro):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in mapro("--port", taken.getsockname()[1], "--no-browser", code=2).stderr
