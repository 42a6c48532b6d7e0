from pathlib import Path

from benchmarks.arena.tables import optimizers
from benchmarks.arena.tables.replay import mean_curve

ANTONYMS = Path(optimizers.__file__).with_name("antonyms.json")


def test_with_fixed_pools_a_small_cap_leaves_enough_to_confirm_the_winner():
    start, end = mean_curve(ANTONYMS, optimizers.mapro, [200], range(1000, 1008), judge=False)
    assert end.score > start.score + 0.08
