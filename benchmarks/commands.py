"""Time the commands as a user meets them (POSIX only): python -m benchmarks.commands"""

import json
import os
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


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        times(Path(scratch))
