"""Time the commands as a user meets them (POSIX only): python -m benchmarks.commands"""

import csv
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

from mapro_core.runs.samples import sample
from tests.model_server import ModelServer, Status

CHAIN = sample("review-verdict")
FILES = [str(CHAIN.pipeline_path), "--data", str(CHAIN.rows_path), "--metric", "label"]


def start(home: Path, *arguments: str) -> subprocess.Popen[str]:
    command, env = [sys.executable, "-m", "mapro_core", *arguments], os.environ | {"MAPRO_HOME": str(home)}
    return subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8")


def timed(label: str, home: Path, *arguments: str, repeats: int = 1) -> None:
    """The best of the repeats, by the clock and in processor time."""
    taken = []
    for _ in range(repeats):
        began, before = time.perf_counter(), sum(os.times()[2:4])
        process = start(home, *arguments)
        told = process.communicate()[1]
        if process.returncode:
            raise SystemExit(told)
        taken.append((time.perf_counter() - began, sum(os.times()[2:4]) - before))
    print("{}: {:.2f} s, {:.2f} s of CPU".format(label, *min(taken)), flush=True)


def many_rows(path: Path, count: int) -> str:
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = (
            (f"{' '.join(row.inputs.values())} ({n})", row.target) for n, row in zip(range(count), cycle(CHAIN.rows))
        )
        csv.writer(file).writerows([("input", "target"), *rows])
    return str(path)


def times(folder: Path) -> None:
    timed("--help", folder, "--help", repeats=5)
    for arguments in (["inspect", FILES[0]], ["rows", FILES[2]], ["runs"]):
        timed(arguments[0], folder, *arguments, repeats=2)
    optimize = ["optimize", *FILES, "--model", "practice", "--max-calls", "500"]
    timed("optimize, 120 rows", folder, *optimize)
    timed("optimize, 100,000 rows", folder, *optimize, "--data", many_rows(folder / "many.csv", 100_000))
    [run] = json.loads(start(folder, "runs", "--json").communicate()[0])["runs"][1:]
    timed("report", folder, "report", run["run"], repeats=2)
    for count in (500, 5000):
        rows = ["--data", many_rows(folder / "some.csv", count), "--model", "practice", "--max-calls", "100000"]
        timed(f"check, {count:,} rows", folder / str(count), "check", *FILES, "--against", FILES[0], *rows)
    with ModelServer(lambda call: Status(429, headers={"retry-after": "60"})) as server:
        process = start(folder, "optimize", *FILES, *server.options())
        while not server.calls and process.poll() is None:
            time.sleep(0.05)
        time.sleep(0.3)
        began = time.perf_counter()
        process.send_signal(signal.SIGINT)
        process.communicate()
        print(f"Ctrl-C during a retry wait: {time.perf_counter() - began:.2f} s, exit code {process.returncode}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        times(Path(scratch))
