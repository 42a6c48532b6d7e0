"""Follow a page's examples in order, as a reader would, in a folder that holds the files which the manual assumes."""

import json
import re
import shutil
from pathlib import Path

from ruamel.yaml import YAML

from mapro_core.runs.samples import sample
from tests.docs.pages import ROOT, command, examples, filled, run_module

TEAM_TARGET = {"team": "billing", "refund": 20}


def write_assumed_files():
    reviews = sample("review-verdict").rows_path
    for folder in (".", "old"):
        shutil.copytree(reviews.parent, folder, dirs_exist_ok=True)
    shutil.copy(reviews, "reviews.csv")
    Path("fresh.csv").write_text("input,target\nA joy.,positive\nA bore.,negative\n", encoding="utf-8")
    for name in ("first", "second"):
        Path(f"{name}.yaml").write_text(f"entries:\n  - text: Give the {name} reason.\n", encoding="utf-8")
    for name in ("train", "test"):
        _write_lines(f"{name}.jsonl", [{"question": f"{name} {n}", "answer": f"So\n#### {n}"} for n in range(12)])
    recording = (ROOT / "tests/data/traces/recorded/openai-spans.jsonl").read_text(encoding="utf-8")
    traces = (
        re.sub(r'(?<=Id":")..', f"{n:02}", recording).replace("charged twice", f"charged {n} times") for n in range(12)
    )
    Path("traces.jsonl").write_text("\n".join(traces), encoding="utf-8")


def _write_lines(name, records):
    Path(name).write_text("\n".join(map(json.dumps, records)), encoding="utf-8")


def _without_numbers(text):
    return " ".join(re.sub(r"[-+]?\d+(?:\.\d+)?", "N", text).split())


class Reader:
    """`model` is the words that take a hosted model's place. `printed` is what the commands have printed so far."""

    def __init__(self, mapro, monkeypatch, model=("practice",)):
        self.mapro = mapro
        self.monkeypatch = monkeypatch
        self.model = model
        self.printed = ""
        self.variables = {"__name__": "__main__"}

    def follow(self, page, leave_out=lambda example: False):
        ways = {"sh": self._sh, "python": self._python, "yaml": self._yaml, "json": self._json, "text": self._text}
        for example in examples(page):
            if example.file_name:
                Path(example.file_name).write_text(example.text, encoding="utf-8")
            if not leave_out(example):
                ways[example.language](example)

    def _sh(self, example):
        for words, target in example.commands:
            self._run(words, target)

    def _run(self, words, target=None):
        words = list(filled(words, self._newest_run() if "RUN" in words else None, self.model))
        if words[:2] == ["python", "-m"]:
            run_module(words[2:], self.monkeypatch)
            return
        assert words[0] == "mapro"
        result = self.mapro(*words[1:])
        self.printed += result.output
        if target:
            Path(target).write_bytes(result.stdout_bytes)

    def _newest_run(self):
        if not self.mapro("runs", "--json")["runs"]:
            arguments = ["--data", "rows.csv", "--metric", "label", "--model", "practice", "--rounds", 1]
            self.mapro("optimize", "pipeline.yaml", *arguments)
        return self.mapro("runs", "--json")["runs"][0]["run"]

    def _python(self, example):
        exec(example.text, self.variables)

    def _yaml(self, example):
        """A file that no command of the page names is put to the use that its keys show."""
        if example.file_name:
            return
        content = YAML().load(example.text)
        if "jobs" in content:
            steps = (step.get("run", "") for job in content["jobs"].values() for step in job["steps"])
            [check] = (line for line in steps if line.startswith("mapro"))
            self._run(*command(check))
        elif "entries" in content:
            Path("typed.yaml").write_text(example.text, encoding="utf-8")
            assert self.mapro("knowledge", "import", "typed.yaml", "--dry-run", "--json")["added"]
        elif "checks" in content:
            Path("checks.yaml").write_text(example.text, encoding="utf-8")
            self._evaluate("agents: {pricer: Name the refund.}", "checks.yaml", TEAM_TARGET)
        else:
            self._evaluate(example.text, "f1", "billing")

    def _evaluate(self, pipeline, metric, target):
        Path("shown.yaml").write_text(pipeline, encoding="utf-8")
        _write_lines("one.jsonl", [{"input": "Where is my money?", "target": target}])
        arguments = ["shown.yaml", "--data", "one.jsonl", "--metric", metric, "--model", *self.model]
        assert self.mapro("evaluate", *arguments, "--json")["score"] > 0

    def _json(self, example):
        Path("shown.jsonl").write_text(example.text, encoding="utf-8")
        self.printed += self.mapro("rows", "shown.jsonl").output

    def _text(self, example):
        """Output that a page shows must have been printed, but for its numbers, which move with the search."""
        for line in example.text.splitlines():
            assert _without_numbers(line) in _without_numbers(self.printed)
