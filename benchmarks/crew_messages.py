"""Compare what the workbench sends for a crew with what the real `crewai` package sends, on a loopback server.

python -m benchmarks.crew_messages PYTHON [FOLDER...]

PYTHON is the interpreter of an environment that has `crewai`. Each FOLDER holds a tasks.yaml and an agents.yaml,
and is compared after the crews that are written here. Only the settings that shape a message are handed to CrewAI:
no crew's own model, tools, memory or output files.
"""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import mapro_core
from mapro_core.pipeline.checks import wanted_columns
from mapro_core.pipeline.formats.read import read_pipeline
from tests.model_server import Call, ModelServer

OFFLINE = {
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_DISABLE_TRACKING": "true",
    "CREWAI_DISABLE_VERSION_CHECK": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "OTEL_SDK_DISABLED": "true",
}
KICKOFF = """
import json, sys, pathlib, yaml
from crewai import LLM, Agent, Crew, Task
from crewai.project.crew_loader import load_crew

path, inputs = pathlib.Path(sys.argv[1]), json.loads(sys.argv[3])
llm = LLM(model="openai/tiny", base_url=sys.argv[2], api_key="none")
def entries(name, *keys):
    document = yaml.safe_load(path.with_name(name).read_text(encoding="utf-8"))
    return {name: {key: entry[key] for key in keys if key in entry} for name, entry in document.items()}
if path.suffix == ".jsonc":
    crew, _ = load_crew(path)
else:
    members = entries("agents.yaml", "role", "goal", "backstory", "use_system_prompt")
    tasks = entries("tasks.yaml", "description", "expected_output", "agent", "context", "async_execution", "markdown")
    agents = {name: Agent(config=entry, llm=llm) for name, entry in members.items()}
    for name, entry in tasks.items():
        if entry.get("context"):
            entry["context"] = [tasks[other] for other in entry["context"]]
        tasks[name] = Task(config=entry | {"agent": agents[entry["agent"].strip()]})
    crew = Crew(agents=list(agents.values()), tasks=list(tasks.values()))
crew.kickoff(inputs=inputs)
"""
AGENTS = """\
scout:
  role: >
    {topic} scout
  goal: >
    Find facts on {topic}.
  backstory: 'You check {"each": "source"} twice.'
critic: {role: Critic, goal: Find faults., backstory: You doubt.}
plain: {role: Editor, goal: Cut., backstory: You are brief., use_system_prompt: false}
"""
TASKS = """\
plan: {description: Plan., expected_output: A plan., agent: plain}
find:
  description: >
    List facts about {topic}.
  expected_output: >
    Three facts about {topic}.
  agent: scout
praise: {description: Praise., expected_output: Praise., agent: scout, async_execution: true}
doubt: {description: Doubt., expected_output: Doubts., agent: critic, async_execution: true}
draft: {description: Draft., expected_output: A draft., agent: scout, markdown: true}
title: {description: Title., expected_output: A title., agent: critic, context: []}
tags: {description: Tags., expected_output: Tags., agent: critic, context: null}
publish: {description: Publish., expected_output: The text., agent: scout, context: [title, draft]}
"""
PROJECT = """{
  // As `crewai create crew` writes it.
  "name": "news", "agents": ["scout"], "process": "sequential",
  "tasks": [
    {"name": "find", "description": "List facts about {topic}.", "expected_output": "Facts.", "agent": "scout"},
    {"name": "draft", "description": "Draft.", "expected_output": "A draft.", "agent": "scout", "context": ["find"]},
  ],
}"""


def reply(call: Call) -> str:
    """It depends on all that was sent, so one difference shows in every later task too."""
    return f"Reply {hashlib.sha256(json.dumps(call.body['messages']).encode()).hexdigest()[:8]}."


def own_crews(folder: Path, base_url: str) -> list[Path]:
    llm = {"model": "tiny", "provider": "openai", "base_url": base_url, "api_key": "none"}
    scout = {"role": "{topic} scout", "goal": "Find facts.", "backstory": "You check.", "llm": llm}
    files = {
        "yaml/tasks.yaml": TASKS,
        "yaml/agents.yaml": AGENTS,
        "jsonc/crew.jsonc": PROJECT,
        "jsonc/agents/scout.jsonc": json.dumps(scout),
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return [folder / "yaml/tasks.yaml", folder / "jsonc/crew.jsonc"]


def sent(server: ModelServer) -> Counter[str]:
    messages = Counter(json.dumps(call.body["messages"], sort_keys=True) for call in server.calls)
    server.calls.clear()
    return messages


def compare(python: str, crew: Path, server: ModelServer, scratch: Path) -> bool:
    inputs = {column: f"some {column}" for column in wanted_columns(read_pipeline(crew).pipeline)}
    environment = {"PATH": os.environ["PATH"], "HOME": str(scratch), **OFFLINE}
    command = [python, "-c", KICKOFF, str(crew.absolute()), server.base_url(), json.dumps(inputs)]
    run = subprocess.run(
        command, env=environment, cwd=scratch, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    theirs = sent(server)
    if run.returncode:
        print(f"{crew.parent.name}: CrewAI did not run it ({run.stderr.splitlines()[-1]}).")
        return False
    rows = scratch / "rows.jsonl"
    rows.write_text(json.dumps(inputs | {"target": "-"}), encoding="utf-8")
    mapro_core.evaluate(crew, rows, "exact", "openai:tiny", base_url=server.base_url(), home=scratch / "workspace")
    ours = sent(server)
    print(
        f"{crew.parent.name}: {(ours & theirs).total()} of CrewAI's {theirs.total()} requests have the same messages."
    )
    for who, others in (("CrewAI", theirs - ours), ("workbench", ours - theirs)):
        for messages in list(others)[:1]:
            print(f"  {who}: {messages}")
    return ours == theirs


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary, ModelServer(reply) as loopback:
        given = [Path(folder) / "tasks.yaml" for folder in sys.argv[2:]]
        crews = [*own_crews(Path(temporary), loopback.base_url()), *given]
        results = [compare(sys.argv[1], crew, loopback, Path(temporary)) for crew in crews]
    sys.exit(0 if all(results) else 1)
