import json
import re
import shlex
from pathlib import Path

import pytest

from benchmarks import table1
from mapro_core.data.rows import make_row
from mapro_core.execution.metrics.catalog import make_metric

ROOT = Path(__file__).parents[2]


def example(page, language):
    [found] = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)
    return found


def words(page):
    return shlex.split(example(page, "sh").replace("\\\n", ""))


@pytest.mark.parametrize(("page", "lines"), [("data.md", 0), ("metrics.md", 5), ("own-code.md", 1)])
def test_the_python_example_runs(page, lines, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(example(page, "python"), {"__name__": "__main__"})
    scores = [float(line.split()[0]) for line in capsys.readouterr().out.splitlines()]
    assert len(scores) == lines


def test_the_checks_suit_the_target_shown():
    metric = make_metric(example("metrics.md", "yaml"), [make_row({"text": "Hi"}, '{"team": "billing", "refund": 20}')])
    assert metric.agents == ("pricer",)


def test_the_table_1_command_prints_an_estimate(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name in ("train", "test"):
        records = [{"question": f"{name} {n}", "answer": f"So\n#### {n}"} for n in range(12)]
        Path(f"{name}.jsonl").write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
    table1.main([*words("paper-benchmarks.md")[3:], "--systems", "raw", "chain"])
    assert re.search(r"total: at most [\d,]+ calls, about \$\d+\nNothing was spent", capsys.readouterr().out)
