"""A chain of agents, its rows, and a scripted model whose reply depends on the request alone.

Each "carefully" in a prompt makes the last agent right more often, though never always. Half of the edits add one.
"""

import json
import random
import re
import subprocess
import sys
from dataclasses import replace
from itertools import pairwise

from mapro_core.data.read import read_rows
from mapro_core.data.splits import split
from mapro_core.pipeline.formats.read import read_pipeline
from mapro_core.runs.setup import Model, Models, Setup
from mapro_core.search.task import Options
from tests.model_server import MODEL

WORDS = ("dates", "amounts", "names", "tone", "places", "causes", "order", "doubts", "claims", "limits", "wishes")


def write_files(folder, agents=2, rows=40):
    """Write a pipeline and its rows, and return the arguments that `optimize` and `evaluate` take for them."""
    names = [f"agent{number}" for number in range(agents)]
    prompts = {name: f"You are {name}. You pass the ticket on." for name in names}
    prompts[names[-1]] = "You say whether the ticket is urgent or routine."
    pipeline = {"name": "tickets", "agents": prompts, "edges": list(pairwise(names))}
    lines = ["input,target", *(f"Ticket MARK{number:05}X,{label(number)}" for number in range(rows))]
    (folder / "pipeline.json").write_text(json.dumps(pipeline), encoding="utf-8")
    (folder / "rows.csv").write_text("\n".join(lines), encoding="utf-8")
    return [str(folder / "pipeline.json"), "--data", str(folder / "rows.csv"), "--metric", "label"]


def create(
    workspace, folder, server, *, api="openai", model=MODEL, key_env=None, review="none", options=None, **fields
):
    """A run, not yet started, on the files that `write_files` left in the folder."""
    models = Models(Model(f"{api}:{model}", server.base_url(api), key_env))
    options = options or Options(rounds=1, pool_size=3)
    setup = Setup(read_pipeline(folder / "pipeline.json"), "label", models, options, **fields)
    return workspace.create(setup, split(read_rows(folder / "rows.csv")), review=review)


def command(*arguments, **options):
    """Start `mapro` as a process of its own."""
    program = [sys.executable, "-c", "from mapro_core.cli.main import main; main()", *arguments]
    return subprocess.Popen(program, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8", **options)


def label(number):
    return ("urgent", "routine")[number % 2]


def play(call):
    rng = random.Random(call.system + call.user)
    if call.schema:
        return json.dumps(_fill(call.schema, rng))
    number = int(re.search(r"MARK(\d+)X", call.user)[1])
    care = call.system.count("carefully") + max(map(int, re.findall(r"care (\d+)", call.user)), default=0)
    if "urgent or routine" not in call.system:
        return f"MARK{number:05}X, care {care}, note {rng.randrange(10**6)}"
    return label(number + (random.Random(number).random() > 0.85 - 0.5 * 0.6**care))


def outcome(run):
    """All that a run found, without the count of attempts and their cost, which a fault does change."""
    return [replace(step, sent=0, cost=0) for step in run.history.steps]


def _fill(schema, rng):
    if "enum" in schema:
        return schema["enum"][0]
    if schema["type"] == "object":
        return {name: _fill(field, rng) for name, field in schema["properties"].items()}
    sentence = "Weigh the {} and the {} {}.".format(*rng.sample(WORDS, 2), rng.choice(("carefully", "quickly")))
    values = {"string": sentence, "number": round(rng.random(), 2), "integer": 0, "boolean": rng.random() < 0.7}
    return values[schema["type"]]
