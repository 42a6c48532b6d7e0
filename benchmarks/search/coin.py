"""Simulated: how often a run claims a gain when the metric is a coin flip.

python -m benchmarks.search.coin --seeds 400
"""

import numpy as np

from benchmarks.search.harness import run
from benchmarks.search.study import Study, arguments
from benchmarks.search.worlds import HELD_OUT, ROWS, SHAPES, Evolving
from mapro_core.search.task import Options


class Coin(Evolving):
    """The judge still has strong opinions, but no prompt makes any difference."""

    def passes(self, prompts: dict[str, str]) -> np.ndarray:
        texts = tuple(prompts.values())
        if texts not in self._passes:
            self._passes[texts] = self.rng.random(ROWS + HELD_OUT) < 0.5
        return self._passes[texts]


def flips(seed: int) -> list[bool]:
    history = run(Coin(SHAPES["chain4"], 1.0, seed), Options(seed=seed), 800, test=25).history
    return [history.champion != history.start, history.test.interval[0] > 0]


if __name__ == "__main__":
    args = arguments(__doc__).parse_args()
    changed, claimed = Study(args.journal).over(range(args.seeds), flips).mean(axis=0)
    print(f"SIMULATED, {args.seeds} runs: {changed:.1%} changed the champion, {claimed:.1%} claimed a gain")
