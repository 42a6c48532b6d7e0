"""Memory, disk and time of a run with very long replies: python -m benchmarks.long_replies [--characters N]

A chain of six agents is optimized on the loopback test server, and all but the last write long replies. The model is
scripted, so the scores mean nothing. Its text is words drawn at random, which compresses less well than prose. Each
command runs in a process of its own, whose peak memory is measured. It needs Linux or macOS.
"""

import argparse
import json
import os
import random
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measuring import peak_megabytes
from tests.model_server import ModelServer
from tests.reliability import scenario

WORDS = [f"{topic}{ending}" for topic in scenario.TOPICS for ending in ("", "s", "ed", "ing")]


def measure(folder, *arguments):
    """Run a command, print what it took, and return its output."""
    process = scenario.command(*arguments, env=os.environ | {"MAPRO_HOME": str(folder / "home")})
    started = time.perf_counter()
    printed, complaints = process.stdout.read(), process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(complaints)
    peak = peak_megabytes(usage)
    seconds, processor = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    print(f"{arguments[0]}: {peak:.0f} MB at the peak, {seconds:.1f} s, of which {processor:.1f} s of processor time")
    return printed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--characters", type=int, default=1_000_000)
    characters = parser.parse_args().characters
    long_replies = []

    def play(call):
        server.calls.clear()  # A child's peak is never below its parent's, so this process must stay small.
        text = scenario.play(call)
        if not text.startswith("MARK"):
            return text
        long_replies.append(text)
        words = random.Random(text).choices(WORDS, k=characters // 7)
        return f"{text} {' '.join(words)[:characters]}"

    with tempfile.TemporaryDirectory() as name, ModelServer(play) as server:
        folder = Path(name)
        files = scenario.write_files(folder, agents=6, rows=75)
        result = json.loads(measure(folder, "optimize", *files, *server.options(), "--rounds", "2", "--json"))
        size = sum(file.stat().st_size for file in (folder / "home").glob("workspace.db*"))
        print(f"{result['calls']} calls, {len(long_replies)} replies of {characters:,} characters")
        print(f"The workspace holds {size / 1e6:.1f} MB")
        measure(folder, "report", result["run"])


if __name__ == "__main__":
    main()
