"""Run many seeds on every core, and turn gain curves into ratios of calls."""

import argparse
import json
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

TUNING_SEEDS = range(1000, 1020)
"""Settings, ours and the peers', are chosen on seeds from 1000 up. Figures are reported on seeds from 0 up."""

Curve = np.ndarray
"""(budgets, seeds, 2): the calls spent and the held-out gain."""


def arguments(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seeds", type=int, default=60)
    parser.add_argument("--journal", type=Path, help="keep results here, and reuse those that it holds")
    return parser


class Study:
    def __init__(self, journal: Path | None) -> None:
        self.journal = journal
        lines = journal.read_text(encoding="utf-8").splitlines() if journal and journal.exists() else []
        self.results = dict(map(json.loads, lines))
        os.environ["OPENBLAS_NUM_THREADS"] = "1"  # each core has a process of its own
        self.pool = ProcessPoolExecutor(mp_context=get_context("spawn"))

    def over(self, seeds: Iterable[int], job: Callable, *settings: object) -> np.ndarray:
        """`job(seed, *settings)` for each seed."""
        keys = {json.dumps([job.__name__, seed, *settings]): seed for seed in seeds}
        futures = {key: self.pool.submit(job, seed, *settings) for key, seed in keys.items() if key not in self.results}
        for key, future in futures.items():
            self.results[key] = future.result()
            if self.journal:
                with self.journal.open("a", encoding="utf-8") as journal:
                    journal.write(json.dumps([key, self.results[key]]) + "\n")
        return np.array([self.results[key] for key in keys], dtype=float)


def ratios(ours: Curve, peer: Curve, seeds: np.ndarray, counted: np.ndarray) -> list[float]:
    """At each counted budget of the peer: its calls, over the calls that we need for the same mean gain.

    Our first budget is the least that is not refused, so nothing below it is credited. Where we never reach the
    peer's gain, the ratio is read the other way: the calls that the peer needs for our best gain, over ours.
    """
    us, them = ours[:, seeds].mean(axis=1), peer[:, seeds].mean(axis=1)
    found = []
    for calls, gain in them[counted]:
        if gain <= us[:, 1].max():
            found.append(calls / _calls_for(gain, us))
        else:
            found.append(max(1.0, _calls_for(us[:, 1].max(), np.vstack([[0, 0], them]))) / us[-1, 0])
    return found


def _calls_for(gain: float, curve: np.ndarray) -> float:
    at = int(np.argmax(curve[:, 1] >= gain))
    return float(np.interp(gain, curve[at - 1 : at + 1, 1], curve[at - 1 : at + 1, 0]) if at else curve[0, 0])


def overall_ratio(pairs: Sequence[tuple[Curve, Curve]]) -> str:
    """The geometric mean wherever the peer gains 2 points or more, with a 95% bootstrap interval over seeds."""
    counted = [peer[:, :, 1].mean(axis=1) >= 2 for _, peer in pairs]
    if not (points := sum(int(mask.sum()) for mask in counted)):
        return "the peer never gains 2 points"
    count, rng = pairs[0][0].shape[1], np.random.default_rng(0)

    def mean(seeds: np.ndarray) -> float:
        found = [r for pair, mask in zip(pairs, counted, strict=True) for r in ratios(*pair, seeds, mask)]
        return float(np.exp(np.log(found).mean()))

    low, high = np.quantile([mean(rng.integers(count, size=count)) for _ in range(1000)], [0.025, 0.975])
    return f"{mean(np.arange(count)):.1f}x ({low:.1f} to {high:.1f}; {points} points)"


def shown(curve: Curve) -> str:
    return " / ".join(f"{gain:.1f} @ {calls:.0f}" for calls, gain in curve.mean(axis=1))
