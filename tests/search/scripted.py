"""A scripted model behind the real gate and executor: tickets are routed right once a prompt states their rule."""

import json
import random
import re
from collections import defaultdict
from dataclasses import replace

from mapro_core.data.rows import Splits, make_row
from mapro_core.execution.executor import PipelineExecutor
from mapro_core.execution.metrics.catalog import make_metric
from mapro_core.models.budget import Caps
from mapro_core.models.calls import Reply
from mapro_core.models.cost import tokens_in
from mapro_core.models.gate import Gate
from mapro_core.models.ledger import MemoryCache
from mapro_core.models.prices import Price
from mapro_core.models.roster import Roster
from mapro_core.pipeline.graph import Agent, Pipeline
from mapro_core.runs.services.funds import funds
from mapro_core.search.advisers.sheet import instruction, read_sheet
from mapro_core.search.context import Services
from mapro_core.search.history import History
from mapro_core.search.loop import advance
from mapro_core.search.steering.decisions import Steering
from mapro_core.search.task import Options, Task

RULES = {"refund": "billing", "parcel": "shipping", "login": "access", "invoice": "billing"}
TOPICS = (*RULES, "hello", "thanks", "hours", "jobs")
READER = "You read a ticket.\nWrite a note for the router."
ROUTER = "You route tickets.\n\nRules:\n1. Be fair.\n2. If unsure, say general.\n\nReply with the desk."
ADVISERS = ("blame", "mutate", "recast", "mutate_small", "tidy", "reword", "complain", "criticise", "degrade", "vary")
ADVISERS += ("judge_pool", "judge_handoff")
NOBODY = Steering()


def rule(topic, desk):
    return f"Send {topic} tickets to {desk}."


def rows_of(sheet, section):
    return [json.loads(line) for line in sheet.get(section, "").splitlines()]


def topic_of(text):
    return re.search(r"about (\w+)", text)[1]


class Scripted:
    """Override `reader`, `router` or an adviser's method, which is named as its instruction is."""

    identity = "scripted"
    price = Price(3, 15)
    rules, topics = RULES, TOPICS

    def __init__(self, rows=48, caps=None, agents=None, refinements=(), cache=None, **options):
        agents = agents or {}
        both = (Agent("reader", READER, max_tokens=900), Agent("router", ROUTER, max_tokens=900))
        cast = tuple(replace(agent, **agents.get(agent.name, {})) for agent in both)
        self.pipeline = Pipeline("desk", cast, (("reader", "router"),), "router", goal="Each ticket finds its desk.")
        splits = Splits(*(self.split(name, rows) for name in ("train", "validation", "test")))
        self.task = Task(self.pipeline, splits, Options(**options), 2, refinements=refinements)
        self.caps, self.cache = caps or Caps(2000, 5.0), cache or MemoryCache()
        self.history, self.requests = History(self.pipeline), []
        self.gate = Gate(Roster(self), self.caps, cache=self.cache)
        metric = make_metric("label", (*splits.train, *splits.validation, *splits.test), self.gate)
        self.services = Services(PipelineExecutor(self.pipeline, metric, self.gate), self.gate, self.gate.roster)

    def split(self, name, count):
        topics = (self.topics[i % len(self.topics)] for i in range(count))
        return tuple(
            make_row({"input": f"{name} ticket {i} about {topic}"}, self.rules.get(topic, "general"))
            for i, topic in enumerate(topics)
        )

    def go(self, steering=NOBODY, until=None):
        """To the end, a wait for a person, or the first step of a stage."""
        while not self.history.finished:
            self.gate.caps = self.caps
            left = funds(self.caps, self.history.steps[-1] if self.history.steps else None)
            if not (step := advance(self.task, self.history, steering, self.services, left)):
                break
            self.history.add(replace(step, sent=self.gate.sent, cost=self.gate.cost))
            if step.stage == until:
                break
        return self.history

    @property
    def champion(self):
        return self.history.prompts(self.history.champion)

    def asked(self, name):
        return [request for request in self.requests if request.system == instruction(name)]

    def sheets(self, name):
        return [read_sheet(request.messages[0].text) for request in self.asked(name)]

    def send(self, request):
        self.requests.append(request)
        if request.role == "agent":
            reply = getattr(self, request.agent)(request)
        else:
            name = next(name for name in ADVISERS if instruction(name) == request.system)
            reply = getattr(self, name)(read_sheet(request.messages[0].text), request)
        if not isinstance(reply, Reply):
            text = reply if isinstance(reply, str) else json.dumps(reply)
            reply = Reply(text, output_tokens=tokens_in(text))
        return replace(reply, input_tokens=tokens_in(request.text))

    def luck(self, request):
        return random.Random(f"{self.task.options.seed} {request}").random()

    def reader(self, request):
        return f"Topic: {topic_of(request.user)}"

    def router(self, request):
        topic = re.search(r"Topic: (\w+)", request.user)
        stated = topic and re.findall(rf"Send {topic[1]} tickets to (\w+)", request.system)
        return stated[-1] if stated else "general"

    def blame(self, sheet, request):
        groups = defaultdict(list)
        for row in rows_of(sheet, "failed"):
            groups[topic_of(row["input"]), row["right"]].append(row["row"])
        known = {fault["fault"]: fault["number"] for fault in rows_of(sheet, "open_faults")}
        return {
            "faults": [
                {"fault": rule(*key), "rows": rows, "agent": "router", "continues": known.get(rule(*key), 0)}
                for key, rows in groups.items()
            ]
        }

    def mutate(self, sheet, request):
        faults = {int(tag[6:]): rows_of(sheet, tag)[0]["fault"] for tag in sheet if tag.startswith("fault:")}
        return {"edits": [edit for number, text in faults.items() for edit in self.fix(number, text, request)]}

    def fix(self, number, text, request):
        return [{"fix": number, "find": "If unsure", "put": "below", "text": f"{number + 2}. {text}"}]

    def tidy(self, sheet, request):
        return {"edits": []}

    recast = tidy

    def mutate_small(self, sheet, request):
        first_line = sheet[f"prompt:{sheet['edit']}"].splitlines()[0]
        shown = [row for row in rows_of(sheet, "fault:1") if "right" in row and sheet["edit"] == "router"]
        texts = [rule(topic_of(row["input"]), row["right"]) for row in shown]
        texts += [f"Note {request.draw % 997} of {n}." for n in range(int(sheet["count"]))]
        return {"edits": [{"fix": n, "find": first_line, "put": "below", "text": t} for n, t in enumerate(texts, 1)]}

    def reword(self, sheet, request):
        return {"prompts": [f"Variant {n}. {sheet['prompt:' + sheet['edit']]}" for n in range(int(sheet["count"]))]}

    def complain(self, sheet, request):
        return {"complaints": [{"agent": name, "complaint": "It is vague."} for name in rows_of(sheet, "senders")]}

    def criticise(self, sheet, request):
        return {"good": ["C1"], "bad": ["C2"]}

    def degrade(self, sheet, request):
        return {"edits": [{"find": sheet[f"prompt:{sheet['edit']}"].splitlines()[0], "text": "Do whatever."}]}

    def vary(self, sheet, request):
        return {"instruction": sheet["instruction"] + "!"}

    def judge_pool(self, sheet, request):
        """It likes the candidates that state more rules."""
        base = sheet["candidate:C1"].count("Send ")
        fields = {}
        for name in request.schema["properties"]:
            changes = [line for line in sheet.get(f"changes:{name}", "").splitlines() if "Send " in line]
            count = base + sum(line[0] == "+" for line in changes) - sum(line[0] == "-" for line in changes)
            count = sheet[f"candidate:{name}"].count("Send ") if f"candidate:{name}" in sheet else count
            fields[name] = {"reason": "why", "score": min(1, 0.2 + 0.15 * count)}
        return fields

    def judge_handoff(self, sheet, request):
        form = request.schema["properties"]
        return {name: dict.fromkeys(form[name]["properties"], 0.5) | {"reason": "why"} for name in form}
