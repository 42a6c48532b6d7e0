import json

import pytest

import mapro_core
from benchmarks import paper_data, table1
from mapro_core.data.rows import make_row
from mapro_core.execution.executor import PipelineExecutor
from mapro_core.execution.metrics.catalog import make_metric
from tests.execution.scripted import ScriptedClient
from tests.model_server import MODEL, ModelServer


@pytest.mark.parametrize(
    ("name", "calls", "runs_code"),
    [
        ("raw", 1, False),
        ("cot", 1, False),
        ("react", 2, True),
        ("chain", 3, True),
        ("dmad", 7, True),
        ("swarm", 8, False),
    ],
)
def test_each_system_runs_on_its_rows(name, calls, runs_code):
    sample = mapro_core.sample(f"paper/{name}")
    pipeline, row = sample.source.pipeline, sample.rows[0]
    client = ScriptedClient(lambda _: f"```python\nprint({row.target})\n```")
    rollout = PipelineExecutor(pipeline, make_metric(sample.metric, sample.rows), client).rollout(pipeline.prompts, row)
    assert (rollout.score, len(client.requests)) == (1, calls)
    assert ("The program printed" in client.requests[-1].user) == runs_code
    assert "Box it." in table1.system(name, "Box it.", None).pipeline.prompts[pipeline.output]


def write(path, records):
    path.write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
    return path


def sums(numbers):
    return [{"question": f"What is {n} + 1?", "answer": f"Add.\n#### {n + 1}"} for n in numbers]


def test_the_splits_are_the_papers(tmp_path):
    tasks = [{"prompt": f"# {n}", "entry_point": "f", "test_case_list": ["assert f()"]} for n in range(164)]
    division = paper_data.BENCHMARKS["humaneval-et"].divide([write(tmp_path / "et.jsonl", tasks)])
    assert (len(division.train), len(division.test), division.test[0].inputs) == (100, 64, {"prompt": "# 100"})

    files = [write(tmp_path / "train.jsonl", sums(range(90))), write(tmp_path / "test.jsonl", sums(range(100, 130)))]
    division = paper_data.BENCHMARKS["gsm8k"].divide(files)
    assert (len(division.train), len(division.test)) == (30, 30)

    questions = [{"q": f"Which {n}?", "consensus": {"s": 0, "e": 4}} for n in range(510)]
    stories = [
        {"storyId": part, "text": part, "type": part, "questions": questions} for part in ("dev", "test", "train")
    ]
    division = paper_data.BENCHMARKS["newsqa"].divide([write(tmp_path / "news.json", [{"data": stories}])])
    assert [row.inputs["story"] for row in (*division.train, *division.test)] == ["train"] * 500 + ["test"] * 500


def test_question_answering_is_scored_on_the_answer_line():
    row = make_row({"question": "Where?"}, ["Graz"])
    metric = make_metric(paper_data.BENCHMARKS["webquestions"].metric, [row])
    assert metric(row, "It is in Styria.\n**Answer:** Graz").score == 1


def test_table_1_estimates_for_free_and_runs_when_given_a_cap(tmp_path, capsys):
    files = [write(tmp_path / "train.jsonl", sums(range(20))), write(tmp_path / "test.jsonl", sums(range(30, 42)))]
    with ModelServer(lambda _: "31") as server:
        arguments = ["--gsm8k", *map(str, files), "--systems", "cot", "--seeds", "1", "--rounds", "1", "--price", "1,5"]
        arguments += ["--model", f"openai:{MODEL}", "--base-url", server.base_url("openai")]
        table1.main(arguments)
        assert "Nothing was spent" in capsys.readouterr().out and not server.calls
        table1.main([*arguments, "--max-cost", "20"])
    printed = capsys.readouterr().out
    assert "| gsm8k | cot | 8.33 |" in printed and "| gsm8k | cot with evoprompt | 8.33 |" in printed
