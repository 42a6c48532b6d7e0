"""An optimizer's held-out score against its spending, and the one rule by which any two such curves are compared."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from benchmarks.arena.calls import Answer, Call
from benchmarks.arena.meter import Meter
from benchmarks.arena.run import Run
from benchmarks.arena.task import PromptSet, Task

SAME_SCORE = 1e-9
"""Means of the same scores in another order may differ by rounding."""


@dataclass(frozen=True)
class HeldOut:
    """A prompt set's results on the held-out rows, in their order, and the dollars that it costs on 1,000 rows."""

    scores: Sequence[float]
    outputs: Sequence[str]
    cost_per_1000_rows: float


@dataclass(frozen=True)
class Point:
    """A pick: the dollars that had been spent when the optimizer got it, and its held-out score."""

    cost: float
    score: float


Curve = Sequence[Point]
"""In order of cost. The first point is the starting prompts, at no cost."""


def score_at(curve: Curve, cost: float) -> float:
    """The score of the pick that stands at this cost, even if an earlier one was better."""
    return [point.score for point in curve if point.cost <= cost][-1]


def cost_to_reach(curve: Curve, score: float) -> float:
    """The cost of the first pick that scores at least this. It is infinite if none does."""
    return next((point.cost for point in curve if point.score >= score - SAME_SCORE), math.inf)


def cost_ratio(curve: Curve, reference: Curve, score: float | None = None) -> float | None:
    """What `curve` pays to reach a score, over what `reference` pays. The score defaults to the reference's last.

    There is no ratio for a score that the starting prompts already have, or that the reference never reaches.
    """
    target = reference[-1].score if score is None else score
    cost, reference_cost = cost_to_reach(curve, target), cost_to_reach(reference, target)
    if target <= reference[0].score + SAME_SCORE or math.isinf(reference_cost):
        return None
    if cost == reference_cost:
        return 1.0
    return cost / reference_cost if reference_cost else math.inf


def held_out(task: Task, meter: Meter, chosen: PromptSet, concurrency: int = 1) -> HeldOut:
    """No run is charged for this. A prompt set that was scored before is answered from the journal."""
    client = _Unbilled(meter)
    rollouts = task.rollouts(chosen, task.splits.test, client, concurrency)
    scores = [rollout.score or 0.0 for rollout in rollouts]
    return HeldOut(scores, [rollout.output for rollout in rollouts], 1000 * math.fsum(client.costs) / len(rollouts))


def curve_of(run: Run) -> Curve:
    return [
        Point(pick.spend.dollars, fmean(held_out(run.task, run.meter, pick.chosen, run.concurrency).scores))
        for pick in run.picks
    ]


class _Unbilled:
    """Gives every call its first draw, and notes what it would cost."""

    def __init__(self, meter: Meter) -> None:
        self.costs: list[float] = []
        self._meter = meter

    def ask(self, call: Call) -> Answer:
        answer = self._meter.answer(call, "held-out", repeat=0)
        self.costs.append(self._meter.prices.cost(call.model, answer))
        return answer
