"""A chain of agents, its rows, and a scripted model whose reply depends on the request alone.

Half of the topics are urgent, and the last agent knows that of a topic only once its prompt says so. The mutator
answers a few faults at a time, so a search takes several rounds, and a tenth of the rows stay wrong whatever it writes.
"""

import json
import random
import re
import subprocess
import sys
from dataclasses import replace
from itertools import pairwise, product

from mapro_core.data.read import read_rows
from mapro_core.data.splits import split
from mapro_core.pipeline.formats.read import read_pipeline
from mapro_core.runs.setup import Model, Models, Setup
from mapro_core.search.advisers.sheet import read_sheet
from mapro_core.search.task import Options
from tests.model_server import MODEL

TOPICS = tuple(map("".join, product(("ba", "de", "fi", "go", "ku", "la", "me", "no", "ri", "su"), repeat=3)))
LAST_PROMPT = "You say whether the ticket is urgent or routine."
FIXES_A_CALL = 2


def write_files(folder, agents=2, rows=40, topics=6, **fields):
    """Write a pipeline and its rows, and return the arguments that `optimize` and `evaluate` take for them."""
    names = [f"agent{number}" for number in range(agents)]
    prompts = {name: f"You are {name}. You pass the ticket on." for name in names}
    prompts[names[-1]] = LAST_PROMPT
    pipeline = {"name": "tickets", "agents": prompts, "edges": list(pairwise(names)), **fields}
    lines = ["input,target"]
    lines += (f"Ticket MARK{n:05}X about {TOPICS[n % topics]},{label(n % topics)}" for n in range(rows))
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


def rule(topic):
    return f"Tickets about {topic} are urgent."


def play(call):
    rng = random.Random(call.system + call.user)
    if call.schema:
        return json.dumps(_advice(call.schema, read_sheet(call.messages[0].text), rng))
    ticket, number, topic = re.search(r"(MARK(\d+)X about (\w+))", call.user).groups()
    if LAST_PROMPT not in call.system:
        return f"{ticket}, note {rng.randrange(10**6)}"
    is_slip = random.Random(number).random() < 0.1
    return "urgent" if (rule(topic) in call.system) != is_slip else "routine"


def outcome(run):
    """All that a run found, without the count of attempts and their cost, which a fault does change."""
    return [replace(step, sent=0, cost=0) for step in run.history.steps]


def _advice(schema, sheet, rng):
    if "faults" in schema["properties"]:
        return {"faults": _faults(sheet)}
    if "edits" in schema["properties"]:
        return {"edits": _edits(sheet)}
    return _fill(schema, rng)


def _faults(sheet):
    last = next(tag.removeprefix("prompt:") for tag, text in sheet.items() if LAST_PROMPT in text and ":" in tag)
    groups = {}
    for row in map(json.loads, sheet["failed"].splitlines()):
        missing = rule(re.search(r"about (\w+)", row["input"])[1])
        if row["right"] == "urgent" and missing not in sheet[f"prompt:{last}"]:
            groups.setdefault(missing, []).append(row["row"])
    return [{"fault": text, "rows": rows, "agent": last} for text, rows in groups.items()]


def _edits(sheet):
    anchor = sheet[f"prompt:{sheet['edit']}"].splitlines()[0]
    faults = [json.loads(text.splitlines()[0])["fault"] for tag, text in sheet.items() if tag.startswith("fault:")]
    return [{"fix": n, "find": anchor, "put": "below", "text": text} for n, text in enumerate(faults[:FIXES_A_CALL], 1)]


def _fill(schema, rng):
    if schema["type"] == "object":
        return {name: _fill(field, rng) for name, field in schema["properties"].items()}
    return {"string": "No reason.", "number": round(rng.random(), 2), "array": []}[schema["type"]]
