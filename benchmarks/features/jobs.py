"""Each feature as a command and as Python, in the order in which one leads to the next."""

import os
import resource
import shlex
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mapro_core
from benchmarks.features.model import Endpoint
from benchmarks.features.workload import Size, ladder

EVERYTHING = ("rows", "agents", "prompt", "reply", "turn", "rounds", "runs")
OF_A_ROLLOUT = ("rows", "agents", "prompt", "reply", "turn")
ROOT = Path(__file__).resolve().parents[2]
MAPRO = shlex.join([sys.executable, "-m", "mapro_core"])
MANY_CALLS = 1_000_000


@dataclass
class Setting:
    """Where the features are tried: the workload's folder, a workspace, the model, and the ids of two runs."""

    folder: Path
    home: Path
    size: Size
    model: Endpoint
    run: str = ""
    branch: str = ""

    def command(self, line: str) -> float:
        """Run a line of shell in the folder, and return its processor time."""
        files = "pipeline.json --data rows.jsonl --metric label --tools tools.py"
        job = f"{files} --base-url {self.model.url} --max-calls {MANY_CALLS}"
        line = line.format(mapro=MAPRO, job=job, run=self.run, branch=self.branch)
        environment = os.environ | {"MAPRO_HOME": str(self.home), "PYTHONPATH": str(ROOT)}
        before = _time_of_children()
        done = subprocess.run(line, shell=True, cwd=self.folder, env=environment, capture_output=True, encoding="utf-8")
        if done.returncode:
            raise SystemExit(f"{line}\n{done.stderr}")
        return _time_of_children() - before

    def job(self, model: str) -> dict[str, Any]:
        return {
            "pipeline": self.folder / "pipeline.json",
            "data": self.folder / "rows.jsonl",
            "metric": "label",
            "model": f"openai:{model}",
            "tools": self.folder / "tools.py",
            "base_url": self.model.url,
            "max_calls": MANY_CALLS,
            "home": self.home,
        }

    @property
    def workspace(self) -> mapro_core.Workspace:
        return mapro_core.Workspace(self.home)


def _time_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@dataclass(frozen=True)
class Feature:
    """`grows_with` names the parts of a `Size` at ten times which it is timed too."""

    name: str
    grows_with: tuple[str, ...]
    command: str
    python: Callable[[Setting], object] | None = None


# Each job names another model, so that none is answered from the cache of an earlier one.
OPTIMIZE = Feature(
    "optimize",
    EVERYTHING,
    "{mapro} optimize {job} --model openai:a",
    lambda setting: mapro_core.optimize(**setting.job("a")),
)
BRANCH = Feature("branch", EVERYTHING, "{mapro} branch {run}", lambda setting: setting.workspace.branch(setting.run))
QUICK = (
    OPTIMIZE,
    BRANCH,
    Feature(
        "resume",
        EVERYTHING,
        "{mapro} resume {branch}",
        lambda setting: mapro_core.resume(setting.branch, home=setting.home),
    ),
    Feature("runs", ("runs",), "{mapro} runs", lambda setting: setting.workspace.runs()),
    Feature("report", EVERYTHING, "{mapro} report {run}"),
    Feature("report --json", EVERYTHING, "{mapro} report {run} --json"),
    Feature("report --html", EVERYTHING, "{mapro} report {run} --html report.html --with-rows --force"),
    Feature(
        "export",
        EVERYTHING,
        "{mapro} export {run} --out exported --force",
        lambda setting: mapro_core.export(setting.run, setting.folder / "exported", force=True, home=setting.home),
    ),
    Feature("save", EVERYTHING, "{mapro} save {run} saved.json.gz --force"),
    Feature("open", EVERYTHING, "MAPRO_HOME=colleague {mapro} open saved.json.gz"),
    Feature(  # This is the first use of the knowledge base, so it reads every run. The app's page then need not.
        "knowledge export",
        EVERYTHING,
        "{mapro} knowledge export > knowledge.yaml",
        lambda setting: setting.workspace.knowledge.export(),
    ),
    Feature("knowledge import", ("rounds", "runs"), "MAPRO_HOME=colleague {mapro} knowledge import knowledge.yaml"),
    Feature("rows", ("rows",), "{mapro} rows rows.jsonl --json"),
    Feature("rows of traces", OF_A_ROLLOUT, "{mapro} rows traces.jsonl --json"),
    Feature("draft", OF_A_ROLLOUT, "{mapro} draft traces.jsonl --out drafted --force"),
    Feature("solve", ("agents",), "{mapro} solve network.uai", lambda setting: mapro_core.solve(*ladder(setting.size))),
)
CALLING = (
    Feature(
        "confirm",
        ("rows",),
        f"{{mapro}} confirm {{run}} --data fresh.jsonl --max-calls {MANY_CALLS}",
        lambda setting: mapro_core.confirm(
            setting.run, setting.folder / "fresh.jsonl", max_calls=MANY_CALLS, home=setting.home
        ),
    ),
    Feature(
        "evaluate",
        OF_A_ROLLOUT,
        "{mapro} evaluate {job} --model openai:b",
        lambda setting: mapro_core.evaluate(**setting.job("b")),
    ),
    Feature(
        "check",
        ("rows",),
        "{mapro} check {job} --model openai:c --against old.json",
        lambda setting: mapro_core.check(**setting.job("c"), against=setting.folder / "old.json"),
    ),
    Feature(
        "optimize --examples",
        ("rows", "prompt", "reply"),
        "{mapro} optimize {job} --model openai:d --examples",
        lambda setting: mapro_core.optimize(**setting.job("d"), examples=True),
    ),
    Feature(
        "optimize --try-model",
        ("agents",),
        "{mapro} optimize {job} --model openai:large --try-model openai:small --margin 0.15 --max-cost 10000 "
        "--price openai:large=3,15 --price openai:small=1,5",
        lambda setting: mapro_core.optimize(
            **setting.job("large"),
            try_model=["openai:small"],
            margin=0.15,
            max_cost=10_000,
            price=["openai:large=3,15", "openai:small=1,5"],
        ),
    ),
    Feature(
        "compare",
        ("prompt",),
        "{mapro} compare {job} --model openai:e --seeds 1 --rounds 3",
        lambda setting: mapro_core.compare(**setting.job("e"), seeds=1, rounds=3),
    ),
)
