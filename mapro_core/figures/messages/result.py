"""The viewer's last step: the answer beside brute force and the greedy choice, and the work that each took."""

import math
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from mapro_core.figures.messages.tables import reward
from mapro_core.inference import rivals
from mapro_core.inference.passes import Array, log_score, ties
from mapro_core.inference.trace import Trace

TOP = 5


@dataclass(frozen=True)
class Ranked:
    """`rank` is empty where there were too many sets to try."""

    rank: str
    choices: tuple[int, ...]
    score: str
    tags: list[str]


@dataclass(frozen=True)
class Result:
    sentence: str
    ranking: list[Ranked]
    check: str
    work: str


def count(number: int) -> str:
    return f"{number:,}" if number < 10**12 else f"{Decimal(number):.1e}".replace("+", "")


def result(trace: Trace[str]) -> Result:
    plan, best = trace.plan, trace.solution.log_score
    greedy = rivals.greedy(plan, trace.tables, trace.chosen)
    scores = rivals.brute_force(plan, trace.tables)
    top = [] if scores is None else [rivals.nth_set(plan, n) for n in np.argsort(-scores, kind="stable")[:TOP]]
    logs = {choices: log_score(plan, trace.tables, choices) for choices in (trace.chosen, *top, greedy)}
    ranking = [
        Ranked(
            "" if scores is None else count(_rank(log, scores)),
            choices,
            reward(log),
            [tag for tag, tagged in (("max-product", trace.chosen), ("greedy", greedy)) if tagged == choices],
        )
        for choices, log in sorted(logs.items(), key=lambda item: (item[0] != trace.chosen, -item[1]))
    ]
    sets = count(math.prod(plan.sizes))
    if scores is None:
        check = f"Brute force was not run: it stops at {count(rivals.BRUTE_FORCE_LIMIT)} sets."
    elif math.isclose(scores.max(), best, abs_tol=1e-9):
        check = f"Brute force agrees: the best of all {sets} sets scores {reward(scores.max())}."
    else:
        check = f"Brute force disagrees: it found a set that scores {reward(scores.max())}."
    work = f"Prompt sets to try: {sets}. Table cells that message passing filled: {count(plan.cells)}."
    if plan.cells >= math.prod(plan.sizes):
        work += " The saving comes with more agents and few links between them."
    return Result(_sentence(best, logs[greedy]), ranking, check, work)


def _rank(log: float, scores: Array) -> int:
    """Among the log scores of all sets. Sets that tie share a rank."""
    is_better = scores > log if log == -math.inf else ~ties(log, scores)
    return 1 + int(np.sum(is_better))


def _sentence(best: float, greedy: float) -> str:
    if best == -math.inf:
        return "Every prompt set holds a zero, so all of them score 0 and none is better than another."
    alone = "scores the same here" if ties(greedy, best) else f"scores only {reward(greedy)}"
    return (
        f"The best prompt set scores {reward(best)}; the greedy one, in which each agent takes its own best, {alone}."
    )
