import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from mapro_core.runs.workspace import Workspace
from tests.model_server import ModelServer
from tests.reliability import scenario


def test_eight_runs_at_once_agree_with_one_alone_and_a_ninth_is_free(folder, server, clean, create):
    runs = [create() for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda run: Workspace().open(run.id).work(), runs))
    assert sum(spend.calls for run in runs for spend in run.spend.values()) == len(server.calls)
    runs.append(create())
    runs[-1].work()
    assert not runs[-1].spend
    assert all(scenario.outcome(run) == scenario.outcome(clean[0]) for run in runs)


def test_no_cached_answer_crosses_files_models_or_endpoints(folder, server, mapro, tmp_path):
    def evaluate(text, options):
        (tmp_path / "rows.csv").write_text(f"id,input,target\n0,{text},{text}\n", encoding="utf-8")
        arguments = (folder / "pipeline.json", "--data", tmp_path / "rows.csv", "--input", "input", "--metric", "exact")
        return json.loads(mapro("evaluate", *arguments, *options, "--json").stdout)["score"]

    server.script = lambda call: "other" if call.model == "other" else "train" if "train" in call.user else "test"
    assert evaluate("train", server.options()) == evaluate("test", server.options()) == 1
    assert evaluate("train", server.options(model="other")) == 0
    with ModelServer() as elsewhere:
        assert evaluate("train", elsewhere.options()) == 0
    sent = len(server.calls)
    assert (evaluate("train", server.options()), len(server.calls)) == (1, sent)


@pytest.mark.parametrize("words", ["newer release", "damaged"])
def test_a_command_refuses_a_workspace_it_cannot_read(workspace, mapro, words):
    workspace.database.query("PRAGMA user_version = 99")
    workspace.database.close()
    path = workspace.database.path
    if words == "damaged":
        path.write_bytes(path.read_bytes()[100:])
    before = path.read_bytes()
    result = mapro("runs")
    assert (result.exit_code, words in result.stderr, path.read_bytes()) == (2, True, before)
