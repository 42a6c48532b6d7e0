import pandas as pd
import pytest

import mapro_core
from mapro_core.runs.services import metering
from tests.runs.world import BETTER, answer, records, write_files

PIPELINE = {
    "agents": {"reader": "You read {anything}.", "labeller": {"prompt": "You label.", "candidates": [BETTER]}},
    "edges": [["reader", "labeller"]],
}


@pytest.fixture
def model(server):
    return mapro_core.Model("openai:test-model", server.base_url())


def test_solve_takes_rewards_by_name():
    solution = mapro_core.solve({"a": [0.9, 0.5], "b": [0.5, 0.5]}, {("a", "b"): [[0.1, 0.1], [0.1, 1.0]]})
    assert solution.assignment == {"a": 1, "b": 1}


def test_evaluate_takes_records_a_data_frame_and_a_function_as_the_metric(model):
    pipeline = {"agents": {"labeller": BETTER}}
    assert mapro_core.evaluate(pipeline, records(4), "label", model).score == 1
    result = mapro_core.evaluate(pipeline, pd.DataFrame(records(4)), lambda output, target: output == "positive", model)
    assert (result.score, result.rows, result.unscored) == (0.5, 4, 0)


def test_a_misspelt_option_is_named(tmp_path):
    with pytest.raises(mapro_core.InputError, match="no option 'max_call'"):
        mapro_core.optimize(*write_files(tmp_path), "label", "practice", max_call=5)


def test_code_that_goes_around_the_gate_is_capped_in_rollouts_and_resumes_without_repeats(model, server):
    ran, broken = [], [True]

    def own(prompts, inputs):
        assert list(inputs) == ["input"]
        if len(ran) >= 10 and broken:
            raise ConnectionError("the index is down")
        ran.append((prompts["labeller"], inputs["input"]))
        return [("labeller", inputs["input"], answer(prompts["labeller"], inputs["input"]))]

    with pytest.raises(mapro_core.InputError, match="the index is down"):
        mapro_core.optimize(PIPELINE, records(), "label", model, executor=own, no_mutations=True, max_calls=100)
    [summary] = mapro_core.Workspace().runs()
    with pytest.raises(mapro_core.InputError, match="cannot be loaded again"):
        mapro_core.resume(summary.id)
    broken.clear()
    result = mapro_core.resume(summary.id, executor=own)
    assert result.prompts["labeller"] == BETTER and metering.NOTE in result.notes
    assert len(ran) == len(set(ran)) and len(ran) + len(server.calls) <= result.calls <= 100


@pytest.mark.parametrize("takes_client", [False, True])
def test_code_that_uses_no_client_stops_at_the_cap(model, takes_client):
    ran = []

    def own(prompts, inputs, client=None):
        ran.append(inputs)
        return [("labeller", inputs["input"], "positive")]

    function = own if takes_client else lambda prompts, inputs: own(prompts, inputs)
    result = mapro_core.evaluate(PIPELINE, records(), "label", model, executor=function, max_calls=10)
    assert result.rows - result.unscored == result.spend.calls == len(ran) == 10


def test_calls_through_the_offered_client_are_counted_one_by_one(model, server):
    def own(prompts, inputs, client):
        client.ask("labeller", client.ask("reader", inputs["input"]) + inputs["input"])
        return client.turns

    assert mapro_core.evaluate(PIPELINE, records(3), "label", model, executor=own).spend.calls == len(server.calls) == 6


def test_a_script_that_starts_a_run_as_it_is_loaded_is_told_how_to_stop_that(model, tmp_path):
    (tmp_path / "eager.py").write_text("import mapro_core\nmapro_core.resume('r1')\n", encoding="utf-8")
    with pytest.raises(mapro_core.InputError, match="__main__"):
        mapro_core.evaluate(PIPELINE, records(3), "label", model, executor=f"{tmp_path / 'eager.py'}:own")
