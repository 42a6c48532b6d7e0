"""The replies below were stored by the release of store format 1. Never write them again."""

import json

from mapro_core.execution.executor import PipelineExecutor
from mapro_core.execution.metrics.catalog import make_metric
from mapro_core.execution.own_code import OwnCodeExecutor
from mapro_core.models.gate import Gate
from mapro_core.store.calls import StoredCache
from mapro_core.store.database import Database
from tests.execution.scripted import ROWS, pipeline_of

PIPELINE = pipeline_of("""
agents:
  writer: {prompt: "Write on <keep>{text}</keep>.", max_tokens: 50, temperature: 0.5}
  critic: {prompt: Judge., input: "Draft: {writer}", schema: {type: object}}
edges: [[writer, critic], [critic, writer]]
output: critic
""")
STORED = {
    "d3915ef4e8a4e2522015810ede32e0b8": "reply 1",
    "e8831d70c3a29ec1b0692980ea80ccfc": "reply 2",
    "2e9d964f143daa81d6587743b819bf94": "reply 3",
    "1692b606d9521d81bdbb6883f0dcfe06": "reply 4",
    "36a5b71d2b6a0adc727677061a158d46": "reply 5",
    "9ce4aab96e6c2471337090da524e8b2a": "reply 6",
}
REST = {"stop": "done", "input_tokens": 7, "output_tokens": 2, "cache_read_tokens": 0, "cache_write_tokens": 0}


class Model:
    identity = "model"

    def send(self, request):
        raise AssertionError(f"The cache missed {request}.")


def asks_twice(prompts, inputs, client):
    client.ask("critic", "again")
    return client.ask("critic", "again")


def test_both_executors_still_find_the_replies_of_format_1(tmp_path):
    database = Database(tmp_path / "workspace.db")
    for key, text in STORED.items():
        database.query("INSERT INTO replies (key, body) VALUES (?, ?)", (key, json.dumps({"text": text, **REST})))
    gate, metric = Gate(Model(), cache=StoredCache(database)), make_metric("label", ROWS)
    executors = PipelineExecutor(PIPELINE, metric, gate), OwnCodeExecutor(PIPELINE, metric, gate, asks_twice)
    turns = [turn for executor in executors for turn in executor.rollout(PIPELINE.prompts, ROWS[0]).turns]
    assert [turn.output for turn in turns] == list(STORED.values())
