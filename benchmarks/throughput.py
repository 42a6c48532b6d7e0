"""Measure what the workbench adds to a model's own time: python -m benchmarks.throughput [slots] [gate] [work] [memory]

The model is scripted, so the scores mean nothing. `memory` needs Linux or macOS, and is meant to run by itself.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from benchmarks.measuring import peak_megabytes
from mapro_core.data.rows import Splits
from mapro_core.models.budget import Caps
from mapro_core.models.calls import Reply, Request
from mapro_core.models.gate import Gate
from mapro_core.runs.services.live import Memory
from mapro_core.runs.workspace import Workspace
from mapro_core.search.task import Options
from mapro_core.store.calls import StoredCache, StoredLedger
from tests.model_server import ModelServer
from tests.reliability import scenario

DELAY = 0.2  # seconds for a reply
SLOTS = 16
PADDING = " The ticket was read in full, and nothing else stood out." * 9  # About 500 characters a reply.


class Mark(NamedTuple):
    """The calls so far and the clock, after one step."""

    calls: int
    seconds: float


class InstantModel:
    identity = "instant"

    def send(self, request):
        text = scenario.play(request)
        return Reply(text + PADDING if text.startswith("MARK") else text)


def slots(folder):
    """Busy slots from the first call to the last reply, with the command in a process of its own."""
    for agents in (3, 10):
        _slots_on_chain(folder, agents)


def _slots_on_chain(folder, agents):
    arrivals = []

    def reply(call):
        arrivals.append(time.perf_counter())
        return scenario.play(call)

    with ModelServer(reply, delay=DELAY) as server:
        files = scenario.write_files(folder, agents, rows=400, topics=24)
        options = [*server.options(), "--concurrency", str(SLOTS), "--json"]
        said, _ = scenario.command("optimize", *files, *options, env={"MAPRO_HOME": str(folder)}).communicate()
    seconds = arrivals[-1] - arrivals[0] + DELAY
    busy = len(arrivals) * DELAY / seconds
    print(
        f"A chain of {agents}: {json.loads(said)['calls']} calls in {seconds:.1f} s, {busy:.1f} of {SLOTS} slots busy"
    )


def gate(folder):
    """The gate and the store alone."""
    workspace, calls = Workspace(folder), 10_000
    run = workspace.store.create("gate", "{}", Splits((), (), ()), Caps(calls))
    cache, ledger = StoredCache(workspace.database), StoredLedger(workspace.database, run)
    client = Gate(InstantModel(), Caps(calls), cache=cache, ledger=ledger)
    for label in ("sent", "cached"):
        started = time.perf_counter()
        for number in range(calls):
            client.ask(Request("agent", "You pass the ticket on.", f"MARK{number}X about billing"))
        print(f"Gate and store, {label}: {(time.perf_counter() - started) / calls * 1000:.2f} ms a call")


def work(folder):
    """All of the workbench's own time but the SDK's, on 10 agents and 5,000 calls."""
    _, marks = _instant_run(folder, 5000)
    half = next(mark for mark in marks if mark.calls >= marks[-1].calls / 2)
    for label, start, end in (("first", marks[0], half), ("second", half, marks[-1])):
        each = (end.seconds - start.seconds) / (end.calls - start.calls) * 1000
        print(f"10 agents, {label} half of {marks[-1].calls:,} calls: {each:.2f} ms a call")


def memory(folder):
    import resource

    run, marks = _instant_run(folder, 55_000)
    peak = peak_megabytes(resource.getrusage(resource.RUSAGE_SELF))
    calls, seconds = marks[-1].calls, marks[-1].seconds - marks[0].seconds
    print(f"{calls:,} calls in {len(run.history.rounds)} rounds and {seconds:.0f} s: {peak:.0f} MB at the peak")
    print(f"The workspace holds {run.workspace.size() / 1e6:.0f} MB")


def _instant_run(folder, calls):
    """A run that uses its budget, and the calls and time at each step."""
    scenario.write_files(folder, agents=10, rows=2000, topics=400)
    with ModelServer() as unused, patch.object(Memory, "connect", return_value=InstantModel()):
        run = scenario.create(Workspace(folder), folder, unused, options=Options(patience=10**6), max_calls=calls)
        marks = [Mark(0, time.perf_counter())]
        run.work(on_step=lambda step: marks.append(Mark(step.calls, time.perf_counter())))
    return run, marks


def main():
    parts = {part.__name__: part for part in (slots, gate, work, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["slots", "gate", "work"])
    for name in parser.parse_args().parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
