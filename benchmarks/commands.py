"""Time the commands as a user meets them (POSIX only): python -m benchmarks.commands [PART ...]

The parts are no-model, first-call, large and interrupt. With none, all are run.
"""

import csv
import json
import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path
from statistics import median

from mapro_core.runs.samples import sample
from tests.model_server import HANG, ModelServer, Status

CHAIN = sample("review-verdict")
FILES = [str(CHAIN.pipeline_path), "--data", str(CHAIN.rows_path), "--metric", "label"]
PRACTICE = ["--model", "practice", "--max-calls", "500"]
NETWORK = "MARKOV\n2\n2 2\n1\n2 0 1\n4\n1 2 3 4\n"
TARGET_SECONDS = 0.5  # of processor time, for a command that calls no model


def start(home: Path, *arguments: str) -> subprocess.Popen[str]:
    command, env = [sys.executable, "-m", "mapro_core", *arguments], os.environ | {"MAPRO_HOME": str(home)}
    return subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8")


def children_seconds() -> float:
    """The processor time of the commands that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def output_of(home: Path, *arguments: str) -> str:
    process = start(home, *arguments)
    printed, told = process.communicate()
    if process.returncode:
        raise SystemExit(told)
    return printed


def timed(label: str, home: Path, *arguments: str, repeats: int = 1) -> float:
    """Print the median of the repeats, by the clock and in processor time, and return the latter."""
    clock, processor = [], []
    for _ in range(repeats):
        began, before = time.perf_counter(), children_seconds()
        output_of(home, *arguments)
        clock.append(time.perf_counter() - began)
        processor.append(children_seconds() - before)
    print(f"{label}: {median(clock):.2f} s, {median(processor):.2f} s of CPU", flush=True)
    return median(processor)


def many_rows(path: Path, count: int) -> str:
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = (
            (f"{' '.join(row.inputs.values())} ({n})", row.target) for n, row in zip(range(count), cycle(CHAIN.rows))
        )
        csv.writer(file).writerows([("input", "target"), *rows])
    return str(path)


def no_model(folder: Path) -> None:
    run = json.loads(output_of(folder, "optimize", *FILES, *PRACTICE, "--json"))["run"]
    network, saved = folder / "network.uai", str(folder / "run.json.gz")
    network.write_text(NETWORK, encoding="utf-8")
    commands = {
        "--help": [],
        "--version": [],
        "samples": [],
        "inspect": [str(CHAIN.pipeline_path)],
        "rows": [str(CHAIN.rows_path)],
        "solve": [str(network)],
        "runs": [],
        "report": [run],
        "export": [run],
        "knowledge list": [],
        "knowledge export": [],
        "rename": [run, "another name"],
        "save": [run, saved, "--force"],
        "open": [saved],
        "branch": [run],
    }
    seconds = {name: timed(name, folder, *name.split(), *more, repeats=3) for name, more in commands.items()}
    missed = [name for name, taken in seconds.items() if taken > TARGET_SECONDS]
    print(f"Over the target of {TARGET_SECONDS} s: {', '.join(missed) or 'none'}")


def first_call(folder: Path) -> None:
    for command in ("evaluate", "optimize"):
        for api in ("openai", "anthropic"):
            with ModelServer(lambda call: HANG) as server:
                began, before = time.perf_counter(), children_seconds()
                process = start(folder, command, *FILES, *server.options(api))
                wait_for_a_call(server, process)
                seconds = time.perf_counter() - began
                process.kill()
                process.communicate()
            print(f"{command} on {api}, to its first call: {seconds:.2f} s, {children_seconds() - before:.2f} s of CPU")


def large(folder: Path) -> None:
    timed("optimize, 120 rows", folder, "optimize", *FILES, *PRACTICE)
    rows = many_rows(folder / "many.csv", 100_000)
    timed("optimize, 100,000 rows", folder, "optimize", *FILES, *PRACTICE, "--data", rows)
    newest = json.loads(output_of(folder, "runs", "--json"))["runs"][0]
    timed("report, 100,000 rows", folder, "report", newest["run"])
    for count in (500, 5000):
        options = ["--data", many_rows(folder / "some.csv", count), "--model", "practice", "--max-calls", "100000"]
        timed(f"check, {count:,} rows", folder / str(count), "check", *FILES, "--against", FILES[0], *options)


def interrupt(folder: Path) -> None:
    with ModelServer(lambda call: Status(429, headers={"retry-after": "60"})) as server:
        process = start(folder, "optimize", *FILES, *server.options())
        wait_for_a_call(server, process)
        time.sleep(0.3)
        began = time.perf_counter()
        process.send_signal(signal.SIGINT)
        process.communicate()
        print(f"Ctrl-C during a retry wait: {time.perf_counter() - began:.2f} s, exit code {process.returncode}")


def wait_for_a_call(server: ModelServer, process: subprocess.Popen[str]) -> None:
    while not server.calls:
        if process.poll() is not None:
            raise SystemExit(process.communicate()[1])
        time.sleep(0.01)


PARTS = {"no-model": no_model, "first-call": first_call, "large": large, "interrupt": interrupt}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(PARTS):
        raise SystemExit(f"There is no part {min(unknown)!r}. Choose from {', '.join(PARTS)}.")
    for part in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[part](Path(scratch))
