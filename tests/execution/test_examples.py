"""The examples of docs/own-code.md, run by the commands shown there."""

import json
import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from mapro_core.cli.main import app
from mapro_core.data.read import read_rows
from mapro_core.models.calls import ToolCall
from mapro_core.search.advisers.sheet import read_sheet
from tests.docs.pages import ROOT, examples
from tests.model_server import MODEL, Answer, ModelServer

PROGRAMS = [example for example in examples("own-code", "sh") if "examples/" in example.text]
SHOWN = list(zip(examples("own-code", "diff"), PROGRAMS, strict=True))
RULE = "Mind the right answer."


def playing(rows, weak):
    """A model that is wrong until the text of the node `weak` has been given the rule."""
    targets = {row.inputs["input"]: row.target for row in rows}

    def script(call):
        if call.system.startswith("You diagnose"):
            failed = [json.loads(line)["row"] for line in read_sheet(call.user)["failed"].splitlines()]
            return json.dumps({"faults": [{"fault": "It is wrong.", "rows": failed, "agent": weak}]})
        if prompt := read_sheet(call.user).get(f"prompt:{weak}"):
            return json.dumps({"edits": [{"fix": 1, "find": prompt[-12:], "put": "after", "text": f" {RULE}"}]})
        if call.tools and call.messages[-1].role == "user":
            return Answer("", tool_calls=(ToolCall("c1", "owner_of", '{"topic": "refund"}'),))
        right = next((target for text, target in targets.items() if text in call.user), "")
        return right if RULE in " ".join([call.system, *call.tools.values()]) else "unsure"

    return script


@pytest.mark.parametrize(("shown", "weak"), list(zip(SHOWN, ["labeller", "tool:owner_of"], strict=True)), ids=["", ""])
def test_code_is_optimized_with_at_most_ten_changed_lines(shown, weak, tmp_path, monkeypatch):
    diff, [(words, _)] = shown[0].text.splitlines(), shown[1].commands
    monkeypatch.chdir(ROOT)
    code = Path(words[words.index("--executor") + 1].removesuffix(":run")).read_text(encoding="utf-8").splitlines()
    about_mapro = [line for line in code if re.search(r"client|connection|base_url|prompts,", line)]
    assert [f"+{line}" for line in about_mapro] == [line for line in diff if line.startswith("+")] and len(diff) <= 10

    data = Path(words[words.index("--data") + 1])
    few = tmp_path / "rows.csv"
    few.write_text("\n".join(data.read_text(encoding="utf-8").splitlines()[:37]), encoding="utf-8")
    with ModelServer(playing(read_rows(data), weak)) as server:
        model = ["--model", f"openai:{MODEL}", "--base-url", server.base_url("openai"), "--price", "0,0"]
        result = CliRunner().invoke(
            app, [*words[1:], *model, "--data", str(few), "--rounds", "1", "--json"], catch_exceptions=False
        )
    assert result.exit_code == 0, result.output
    report = json.loads(result.stdout)
    assert report["prompts"][weak].endswith(RULE) and (report["test"]["before"], report["test"]["after"]) == (0, 1)
    assert report["calls"] == len(server.calls)
