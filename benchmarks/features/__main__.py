"""Time every feature at the usual size and at ten times it (POSIX only): python -m benchmarks.features

The usual job has 200 chats with turns of 60 words, 4 agents with routes and a tool, prompts of 1,000 words, replies of
300 and 3 rounds, in a workspace of 10 runs. Each other size has ten times as much of one of those. The model is
scripted and answers at once. A command or a Python call is measured in processor time, with the command's start. The
app is measured by the clock, in Chromium. The whole table is slow to make: see --quick. The targets are in timing.py.
"""

import argparse
import logging
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.features.app import time_app
from benchmarks.features.jobs import BRANCH, CALLING, EVERYTHING, OPTIMIZE, QUICK, Feature, Setting
from benchmarks.features.model import scripted_model
from benchmarks.features.timing import JOB, Timing
from benchmarks.features.workload import Size, write_files

USUAL = "usual"
WAYS = ("command", "python", "app")


def time_job(feature: Feature, setting: Setting, in_python: bool) -> Timing:
    calls = setting.model.calls.value
    if in_python:
        began = time.process_time()
        feature.python(setting)
        seconds = time.process_time() - began
    else:
        seconds = setting.command(feature.command)
    return Timing(feature.name, seconds, JOB, setting.model.calls.value - calls)


def fill_workspace(setting: Setting) -> None:
    """With copies of its first run."""
    workspace = setting.workspace
    setting.run = workspace.runs()[0].id
    steps = workspace.store.record(setting.run).steps
    for number in range(1, setting.size.runs):
        workspace.store.branch(setting.run, steps, f"copy {number}", status="finished")


def time_jobs(features: Sequence[Feature], setting: Setting, in_python: bool) -> Iterator[Timing]:
    for feature in features:
        if feature.python or not in_python:
            yield time_job(feature, setting, in_python)
        if feature is OPTIMIZE:
            fill_workspace(setting)
        if feature is BRANCH:
            setting.branch = setting.workspace.runs()[0].id


def show(scaled: str, way: str, timings: Iterator[Timing]) -> None:
    for timing in timings:
        allowed = timing.allowed(is_large=scaled != USUAL)
        calls = f"{timing.calls:,}" if timing.calls else ""
        verdict = "missed" if timing.seconds > allowed else ""
        print(f"{scaled:8}{way:9}{timing.name:34}{calls:>7}{timing.seconds:9.2f}{allowed:8.1f}  {verdict}", flush=True)


def measure(scaled: str, ways: Sequence[str], features: Sequence[Feature], folder: Path) -> None:
    size = Size() if scaled == USUAL else Size().ten_times(scaled)
    features = [feature for feature in features if scaled == USUAL or scaled in feature.grows_with]
    write_files(folder, size)
    with scripted_model(size) as model:
        setting = Setting(folder, folder / "home", size, model)
        if "command" in ways:
            show(scaled, "command", time_jobs(features, setting, in_python=False))
        if "python" in ways:
            setting = Setting(folder, folder / "home-of-python", size, model)
            show(scaled, "python", time_jobs(features, setting, in_python=True))
        if "app" in ways:
            if not setting.run:
                OPTIMIZE.python(setting)
                fill_workspace(setting)
            show(scaled, "app", time_app(setting))


def main() -> None:
    sizes = (USUAL, *EVERYTHING)
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sizes", nargs="+", choices=sizes, default=sizes)
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=WAYS)
    parser.add_argument("--quick", action="store_true", help="of the jobs that call the model, time only optimize")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the files and workspaces")
    arguments = parser.parse_args()
    logging.getLogger("mapro_core.news").setLevel(logging.ERROR)  # Its notices would break up the table.
    features = QUICK if arguments.quick else (*QUICK, *CALLING)
    print(f"{'Size':8}{'Way':9}{'Feature':34}{'Calls':>7}{'Seconds':>9}{'Target':>8}")
    with tempfile.TemporaryDirectory() as scratch:
        for scaled in arguments.sizes:
            folder = (arguments.keep or Path(scratch)).resolve() / scaled
            folder.mkdir(parents=True)
            measure(scaled, arguments.ways, features, folder)


if __name__ == "__main__":
    main()
