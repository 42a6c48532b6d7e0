"""Measure the workbench's own time for each call on conversations of 40 turns: python -m benchmarks.conversations

The pipeline is the sample support-desk, with its route and tool. The model is the practice model, whose own time is
taken out. No HTTP is involved, except between own code and the loopback address.
"""

import json
import tempfile
import time
from dataclasses import replace
from http.client import HTTPConnection
from unittest.mock import patch
from urllib.parse import urlsplit

from mapro_core.data.rows import ChatTurn, make_row
from mapro_core.data.splits import split
from mapro_core.practice.provider import PracticeProvider
from mapro_core.runs.samples import sample
from mapro_core.runs.setup import Model, Models, Setup
from mapro_core.runs.workspace import Workspace

TURNS = 40
SMALL_TALK = "That is good to know, and thank you for taking the time to explain it to me so carefully. " * 4
DESK = sample("support-desk")


def lengthened(row):
    roles = ("user", "assistant")
    opening = [ChatTurn(roles[n % 2], f"{n}. {SMALL_TALK}") for n in range(TURNS - len(row.earlier))]
    return make_row(row.inputs, row.target, [*opening, *row.earlier])


def through_loopback(prompts, inputs, client):
    """Own code with no SDK, so that all of its time may be counted as the workbench's."""
    address = urlsplit(client.base_url)
    connection = HTTPConnection(address.netloc)

    def ask(agent, messages):
        body = {"model": agent, "messages": [{"role": "system", "content": prompts[agent]}, *messages]}
        connection.request("POST", f"{address.path}/chat/completions", json.dumps(body).encode())
        return json.load(connection.getresponse())["choices"][0]["message"]["content"]

    *earlier, last = client.messages
    routed = ask("router", client.messages)
    last_word = routed.split()[-1]
    desk = next((desk for desk in ("billing", "orders") if desk in last_word), "technical")
    reply = ask(desk, [*earlier, {"role": "user", "content": f"{last['content']}\n\n{routed}"}])
    connection.close()
    return reply


def measure(label, setup, rows):
    """A whole search in processor time, with its store and its advisers' requests."""
    seconds_in_model, send = [], PracticeProvider.send

    def timed(model, request):
        started = time.thread_time()
        reply = send(model, request)
        seconds_in_model.append(time.thread_time() - started)
        return reply

    with tempfile.TemporaryDirectory() as folder, patch.object(PracticeProvider, "send", timed):
        run = Workspace(folder).create(setup, split(rows), review="none")
        started = time.process_time()
        run.work()
        each = (time.process_time() - started - sum(seconds_in_model)) / len(seconds_in_model)
        print(f"{label}: {1000 * each:.1f} ms for each of {len(seconds_in_model):,} calls ({run.status})")


def main():
    setup = Setup(DESK.source, DESK.metric, Models(Model("practice")), knowledge=False)
    long_rows = [lengthened(row) for row in DESK.rows]
    measure("1 to 3 turns", setup, DESK.rows)
    measure(f"{TURNS + 1} turns", setup, long_rows)
    measure(f"{TURNS + 1} turns, own code", replace(setup, executor=f"{__file__}:through_loopback"), long_rows)


if __name__ == "__main__":
    main()
