"""Kill `mapro resume` at random moments and compare with an unbroken run: python -m benchmarks.crashes [--kills 50]

The model is scripted, and served on loopback. The script also times Ctrl-C, and fills the disk by a limit on file size.
It needs Linux or macOS.
"""

import argparse
import os
import random
import resource
import signal
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from mapro_core.runs.workspace import Workspace
from mapro_core.search.task import Options
from tests.model_server import HANG, ModelServer, Status
from tests.reliability import scenario

CONCURRENCY = 4
OTHER_INTERRUPTIONS = 3  # Ctrl-C twice, and the full disk
LAST_CALLS = 40  # No kill is aimed at these, since the run might end first.


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, ModelServer(scenario.play, delay=0.005) as server:
        folder = Path(name)
        scenario.write_files(folder, agents=3, rows=200, topics=24)
        create = partial(scenario.create, folder=folder, server=server, options=Options(rounds=4), max_calls=3000)
        unbroken = create(Workspace(folder / "unbroken"))
        unbroken.work()
        needed = len(server.calls)
        server.calls.clear()

        run = create(Workspace(folder / "broken"), concurrency=CONCURRENCY)
        time_ctrl_c(run, server)
        fill_disk(run)
        kills = kill_at_random(run, server, needed - LAST_CALLS, arguments.kills, random.Random(arguments.seed))
        print(f"{kills} kills, in {len(run.history.steps)} of the run's {len(unbroken.history.steps)} steps")
        run.work()

        is_same = scenario.outcome(run) == scenario.outcome(unbroken)
        sent_again = len(server.calls) - needed
        in_flight = (kills + OTHER_INTERRUPTIONS) * CONCURRENCY
        print(f"The same steps as the unbroken run: {is_same}")
        print(f"Calls: {needed} unbroken, {len(server.calls)} at the server, {run.progress.calls} in the ledger")
        print(f"Sent again: {sent_again}, of at most {in_flight} that were in flight")
        sys.exit(0 if is_same and sent_again <= in_flight and len(server.calls) <= run.progress.calls else 1)


def time_ctrl_c(run, server):
    server.script = lambda _: HANG
    print(f"Ctrl-C in a call: exit after {interrupt(run, server, signal.SIGINT, calls=1, seconds=0.3):.2f} s")
    billed = len(server.calls)
    server.script = lambda _: Status(429, headers={"retry-after": "200"})
    print(f"Ctrl-C in a retry wait: exit after {interrupt(run, server, signal.SIGINT, calls=1, seconds=0.3):.2f} s")
    del server.calls[billed:]  # A call that was turned away costs nothing.
    server.script = scenario.play


def kill_at_random(run, server, within_calls, times, rng):
    """Return how many kills met a worker that was still running."""
    kills = 0
    for moment in sorted(rng.sample(range(within_calls), times)):
        calls = max(1, moment - run.ledger.used())
        if interrupt(run, server, signal.SIGKILL, calls, rng.uniform(0, 0.02)) is not None:
            kills += 1
    return kills


def resume(run, **options):
    return scenario.command("resume", run.id, env=os.environ | {"MAPRO_HOME": str(run.workspace.home)}, **options)


def interrupt(run, server, how, calls, seconds):
    """Signal a worker some seconds after it has sent so many calls, and return how long it took to exit."""
    moment = len(server.calls) + calls
    with resume(run, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as worker:
        while len(server.calls) < moment and worker.poll() is None:
            time.sleep(0.002)
        time.sleep(seconds)
        if worker.poll() is not None:
            print(f"The worker ended by itself: {worker.stderr.read()[-300:]}")
            return None
        started = time.perf_counter()
        worker.send_signal(how)
        worker.wait()
        return time.perf_counter() - started


def fill_disk(run):
    room = run.workspace.size() + 100_000
    with resume(run, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))) as worker:
        said = [line for line in worker.communicate()[1].splitlines() if "Error" in line]
    print(f"A full disk: exit {worker.returncode}, {said}")


if __name__ == "__main__":
    main()
