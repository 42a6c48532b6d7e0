from benchmarks.features.jobs import OPTIMIZE, Setting
from benchmarks.features.model import rule_for, scripted_model
from benchmarks.features.workload import PRODUCTS, Size, desk_for, write_files


def test_the_timed_search_does_real_work_and_learns_each_products_rule(tmp_path):
    size = Size(rows=40, prompt=24, reply=12, turn=12, rounds=1)
    write_files(tmp_path, size)
    with scripted_model(size) as model:
        found = OPTIMIZE.python(Setting(tmp_path, tmp_path / "home", size, model))
        assert model.calls.value == found.calls
    assert all(rule_for(product) in found.prompts[desk_for(product)] for product in PRODUCTS[1:3])
    assert found.test.before < found.test.after == 1
