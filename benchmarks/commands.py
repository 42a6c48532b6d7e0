"""Time the commands as a user meets them, and kill runs at random moments (POSIX only).

python -m benchmarks.commands times
python -m benchmarks.commands kills --count 50
"""

import argparse
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from mapro_core.runs.samples import sample
from tests.model_server import ModelServer, Status

CHAIN = sample("review-verdict")
FILES = [str(CHAIN.pipeline_path), "--data", str(CHAIN.rows_path), "--metric", "label"]


def start(home: Path, *arguments: str) -> subprocess.Popen[str]:
    command, env = [sys.executable, "-m", "mapro_core", *arguments], os.environ | {"MAPRO_HOME": str(home)}
    return subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8")


def timed(home: Path, *arguments: str) -> tuple[float, str]:
    began = time.perf_counter()
    process = start(home, *arguments)
    printed, told = process.communicate()
    if process.returncode:
        raise SystemExit(told)
    return time.perf_counter() - began, printed


def times(folder: Path) -> None:
    for arguments in (["--help"], ["inspect", FILES[0]], ["rows", FILES[2]], ["runs"]):
        print(f"{arguments[0]}: {median(timed(folder, *arguments)[0] for _ in range(3)):.2f} s")
    seconds, printed = timed(folder, "optimize", *FILES, "--model", "practice", "--json")
    print(f"optimize on the practice model, {json.loads(printed)['calls']} calls: {seconds:.1f} s")
    with ModelServer(lambda call: Status(429, headers={"retry-after": "60"})) as server:
        process = start(folder, "optimize", *FILES, *server.options())
        while not server.calls and process.poll() is None:
            time.sleep(0.05)
        time.sleep(0.3)
        began = time.perf_counter()
        process.send_signal(signal.SIGINT)
        process.communicate()
        print(f"Ctrl-C during a retry wait: {time.perf_counter() - began:.2f} s, exit code {process.returncode}")


def kills(folder: Path, count: int) -> None:
    luck, killed, seed = random.Random(0), 0, 0
    while killed < count:
        seed += 1
        optimize = ["optimize", *FILES, "--model", "practice", "--seed", str(seed), "--json"]
        unbroken = json.loads(timed(folder / f"whole-{seed}", *optimize)[1])
        home, arguments, before = folder / f"killed-{seed}", optimize, killed
        while True:
            process = start(home, *arguments)
            assert process.stderr
            if opening := process.stderr.readline():
                arguments = ["resume", opening.split()[1], "--json"]
            time.sleep(luck.uniform(0, 0.5))
            if killed == count or not opening:
                break
            process.kill()
            process.communicate()
            killed += process.returncode == -signal.SIGKILL
        resumed = json.loads(process.communicate()[0])
        same = all(resumed[key] == unbroken[key] for key in ("stopped", "prompts", "rounds", "test"))
        twice = resumed["calls"] - unbroken["calls"]
        print(f"seed {seed}: {killed - before} kills, {twice} calls paid twice, same result: {same}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["times", "kills"])
    parser.add_argument("--count", type=int, default=50)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        times(Path(scratch)) if given.what == "times" else kills(Path(scratch), given.count)
