"""A made-up help desk of any size: its pipeline, chat rows, tool, traces and network.

A router sends each chat to one of two desks, one of which has a tool. Both hand off to a chain of reviewers, and the
last of those is scored. The filler text is drawn from Python's own manual, so words repeat as they do in English.
"""

import json
import random
import re
import textwrap
from dataclasses import dataclass, replace
from itertools import chain, pairwise, product
from pathlib import Path
from pydoc_data.topics import topics

WORDS = re.findall(r"\b[a-z]+\b", " ".join(topics.values()))
PRODUCTS = ["".join(parts) for parts in product(("Zen", "Qua", "Vix", "Jor", "Kel"), "aeiou", "bdlmnprstx")]
ACTIONS = ("refund", "escalate", "reship")
USUAL_ACTION = "apologise"
FAULTS_A_ROUND = 2
ROWS_A_ROUND = 40
CANDIDATES = 5
TOOL = 'def find_order(number):\n    return {"order": number, "status": "in transit"}\n'


@dataclass(frozen=True)
class Size:
    """The usual job. A prompt, a reply and a chat's turn are in words, and `runs` are those in the workspace."""

    rows: int = 200
    agents: int = 4
    prompt: int = 1000
    reply: int = 300
    turn: int = 60
    rounds: int = 3
    runs: int = 10

    def ten_times(self, what: str) -> "Size":
        """More rounds take more rows, since a search ends once it has read each failing row three times."""
        larger = replace(self, **{what: 10 * getattr(self, what)})
        return replace(larger, rows=max(larger.rows, ROWS_A_ROUND * larger.rounds))


def prose(words: int, seed: object) -> str:
    """Sentences of 12 words, each on a line of its own."""
    drawn = random.Random(str(seed)).choices(WORDS, k=words)
    return "\n".join(" ".join(drawn[start : start + 12]).capitalize() + "." for start in range(0, words, 12))


def agent_names(size: Size) -> list[str]:
    return ["router", "billing", "orders", *(f"reviewer{number}" for number in range(1, size.agents - 3)), "closer"]


def desk_for(product: str) -> str:
    return ("billing", "orders")[PRODUCTS.index(product) % 2]


def action_for(product: str) -> str:
    """The first product needs no rule. Each of the others fails until its desk's prompt has one."""
    place = PRODUCTS.index(product)
    return ACTIONS[place % len(ACTIONS)] if place else USUAL_ACTION


def pipeline(size: Size, edition: str) -> dict[str, object]:
    names = agent_names(size)
    agents: dict[str, dict[str, object]] = {}
    for name in names:
        handbook = textwrap.indent(prose(size.prompt, name + edition), "- ")
        agents[name] = {"prompt": f"You are the {name}.\n\n## Handbook\n{handbook}", "max_tokens": 4 * size.reply}
    agents["orders"]["tools"] = ["find_order"]
    routes = [{"from": "router", "to": desk, "when": desk} for desk in ("billing", "orders")]
    parameters = {"type": "object", "properties": {"number": {"type": "string"}}}
    return {
        "name": "help-desk",
        "goal": "Choose the right action for each chat.",
        "agents": agents,
        "edges": [*routes, ("billing", names[3]), ("orders", names[3]), *pairwise(names[3:])],
        "tools": {"find_order": {"description": "Finds an order.", "parameters": parameters}},
    }


def chat(size: Size, number: int) -> dict[str, object]:
    """A third of the chats need no rule. The rest are spread over enough products to last the rounds."""
    luck = random.Random(number)
    product = PRODUCTS[0] if luck.random() < 1 / 3 else luck.choice(PRODUCTS[1 : 1 + FAULTS_A_ROUND * size.rounds])
    turns = [
        {"role": ("user", "assistant")[place % 2], "content": prose(size.turn, (number, place))}
        for place in range(2 * luck.randrange(3))
    ]
    last = {"role": "user", "content": f"Order {number} is a {product} lamp. {prose(size.turn, number)}"}
    return {"input": [*turns, last], "target": action_for(product)}


def traced_calls(size: Size, number: int, prompts: dict[str, str]) -> list[dict[str, object]]:
    """One chat's way through the pipeline, as LangSmith exports it. Each prompt has a value filled in."""
    calls, question, heard = [], f"Order {number}. {prose(size.turn, number)}", ""
    path = [name for name in agent_names(size) if name != ("billing", "orders")[number % 2]]
    for place, name in enumerate(path):
        reply = prose(size.reply, (name, number))
        system = f"{prompts[name]}\n\nThe customer's account is A{number}."
        messages = [{"role": "system", "content": system}, {"role": "user", "content": question + heard}]
        calls.append(
            {
                "id": f"{number}-{place}",
                "trace_id": str(number),
                "name": name,
                "run_type": "llm",
                "start_time": f"{place}.0",
                "end_time": f"{place}.5",
                "inputs": {"messages": messages},
                "outputs": {"choices": [{"message": {"role": "assistant", "content": reply}}]},
            }
        )
        heard = f"\n\nNotes: {reply}"
    return calls


def ladder(size: Size) -> tuple[dict[int, list[float]], dict[tuple[int, int], list[list[float]]]]:
    """The tables of a network with two variables for each agent, as `solve` takes them."""
    count, luck = 2 * size.agents, random.Random(0)

    def rewards() -> list[float]:
        return [luck.uniform(0.1, 1) for _ in range(CANDIDATES)]

    pairs = [(a, a + 1) for a in range(0, count, 2)] + [(a, a + 2) for a in range(count - 2)]
    return {a: rewards() for a in range(count)}, {pair: [rewards() for _ in range(CANDIDATES)] for pair in pairs}


def as_uai(nodes: dict[int, list[float]], edges: dict[tuple[int, int], list[list[float]]]) -> str:
    factors = {(a,): table for a, table in nodes.items()} | {pair: list(chain(*table)) for pair, table in edges.items()}
    sizes = [len(table) for table in nodes.values()]
    counted = [" ".join(map(str, (len(numbers), *numbers))) for numbers in (sizes, *factors, *factors.values())]
    return "\n".join(["MARKOV", counted[0], str(len(factors)), *counted[1:]])


def write_files(folder: Path, size: Size) -> None:
    new = pipeline(size, "new")
    prompts = {name: agent["prompt"] for name, agent in new["agents"].items()}
    chats = [chat(size, number) for number in range(size.rows)]
    records = {
        "pipeline.json": [new],
        "old.json": [pipeline(size, "old")],
        "rows.jsonl": chats,
        "fresh.jsonl": [chat(size, size.rows + number) for number in range(size.rows // 4)],
        "fresh-in-app.jsonl": [chat(size, 2 * size.rows + number) for number in range(size.rows // 4)],
        "log.jsonl": [{"input": c["input"], "recorded_output": prose(size.reply, c)} for c in chats],
        "traces.jsonl": [call for number in range(size.rows) for call in traced_calls(size, number, prompts)],
    }
    for name, lines in records.items():
        (folder / name).write_text("\n".join(map(json.dumps, lines)), encoding="utf-8")
    (folder / "tools.py").write_text(TOOL, encoding="utf-8")
    (folder / "network.uai").write_text(as_uai(*ladder(size)), encoding="utf-8")
