"""A scripted model for the help desk, served on loopback by another process so that its time is not counted."""

import json
import multiprocessing
import random
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from benchmarks.features.workload import FAULTS_A_ROUND, USUAL_ACTION, WORDS, Size, action_for, desk_for, prose
from mapro_core.models.calls import ToolCall
from mapro_core.search.advisers.sheet import read_sheet
from tests.model_server import Answer, Call, ModelServer

ORDER = re.compile(r"Order (\d+) is a (\w+) lamp")
ADVICE = re.compile(r"I advise: (\w+)")


@dataclass(frozen=True)
class Endpoint:
    url: str
    calls: Any  # A number that both processes share, in `.value`.


def rule_for(product: str) -> str:
    return f"For a {product} lamp, always {action_for(product)}."


def agent_reply(call: Call, size: Size) -> str | Answer:
    """It depends on the whole request, so a changed prompt makes the agents after it run again."""
    if not call.system:  # A run first checks that the model takes its settings.
        return "OK"
    number, product = ORDER.findall(call.user)[-1]
    if "You are the router" in call.system:
        return desk_for(product)
    if call.tools and call.messages[-1].role != "tool":
        return Answer("", tool_calls=(ToolCall("call_1", "find_order", json.dumps({"number": number})),))
    own_advice = action_for(product) if rule_for(product) in call.system else USUAL_ACTION
    action = next(iter(ADVICE.findall(call.user)), own_advice)
    conclusion = "Answer" if "You are the closer" in call.system else "I advise"
    return f"{prose(size.reply, call.system + call.user)}\n\n{conclusion}: {action}"


def faults(sheet: dict[str, str]) -> list[dict[str, object]]:
    rows_by_product: dict[str, list[int]] = {}
    for row in map(json.loads, sheet["failed"].splitlines()):
        product = ORDER.findall(row["input"])[-1][1]
        if rule_for(product) not in sheet.get(f"prompt:{desk_for(product)}", ""):
            rows_by_product.setdefault(product, []).append(row["row"])
    commonest = sorted(rows_by_product.items(), key=lambda item: -len(item[1]))[:FAULTS_A_ROUND]
    return [{"fault": rule_for(product), "rows": rows, "agent": desk_for(product)} for product, rows in commonest]


def edits(sheet: dict[str, str], luck: random.Random) -> list[dict[str, object]]:
    """A rule for each fault, or else as many idle lines as are asked for, each below some line of the prompt."""
    lines = [line for line in sheet[f"prompt:{sheet['edit']}"].splitlines() if len(line.split()) > 2]
    rules = [json.loads(text.splitlines()[0])["fault"] for tag, text in sheet.items() if tag.startswith("fault:")]
    texts = rules or [prose(12, luck.random()) for _ in range(int(sheet.get("count", 0)))]
    return [
        {"fix": number, "find": luck.choice(lines), "put": "below", "text": f"- {text}", "lesson": text}
        for number, text in enumerate(texts, 1)
    ]


def reworded(prompt: str, luck: random.Random) -> str:
    """With another word for one in five, so that nearly every line of the handbook changes."""
    opening, heading, handbook = prompt.partition("## Handbook")
    changed = re.sub(r"\b[a-z]+\b", lambda word: luck.choice(WORDS) if luck.random() < 0.2 else word[0], handbook)
    return opening + heading + changed


def any_value(schema: dict[str, Any], luck: random.Random) -> object:
    if schema["type"] == "object":
        return {name: any_value(field, luck) for name, field in schema["properties"].items()}
    return {"string": "No reason.", "number": round(luck.random(), 2), "array": []}[schema["type"]]


def adviser_reply(call: Call) -> object:
    sheet, wanted = read_sheet(call.messages[0].text), call.schema["properties"]
    luck = random.Random(call.user)
    if "faults" in wanted:
        return {"faults": faults(sheet)}
    if "edits" in wanted:
        return {"edits": edits(sheet, luck)}
    if "prompts" in wanted:
        prompt = sheet[f"prompt:{sheet['edit']}"]
        return {"prompts": [reworded(prompt, luck) for _ in range(int(sheet["count"]))]}
    return any_value(call.schema, luck)


def serve(size: Size, urls: Any, calls: Any) -> None:
    def play(call: Call) -> str | Answer:
        server.calls.clear()
        server.headers.clear()
        with calls.get_lock():
            calls.value += 1
        return json.dumps(adviser_reply(call)) if call.schema else agent_reply(call, size)

    with ModelServer(play) as server:
        urls.put(server.base_url())
        server.closed.wait()


@contextmanager
def scripted_model(size: Size) -> Iterator[Endpoint]:
    processes = multiprocessing.get_context("spawn")
    urls, calls = processes.Queue(), processes.Value("i")
    server = processes.Process(target=serve, args=(size, urls, calls), daemon=True)
    server.start()
    try:
        yield Endpoint(urls.get(timeout=60), calls)
    finally:
        server.kill()
        server.join()
