"""Break a score down by field, by check and by label."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from mapro_core.data.rows import Row
from mapro_core.execution.metrics.label import SEVERAL, Label
from mapro_core.execution.metrics.verdict import answers
from mapro_core.execution.rollout import Rollout

NO_LABEL = "(none)"
SEVERAL_LABELS = "(several)"


@dataclass(frozen=True)
class Part:
    """A field, check or criterion, with its mean score on the rows that have it."""

    name: str
    score: float
    rows: int


@dataclass(frozen=True)
class Confusion:
    """So many rows whose right label is `expected` were read as `read`."""

    expected: str
    read: str
    rows: int


@dataclass(frozen=True)
class Breakdown:
    """`parts` has the lowest score first. `confusion` is for the metric label, and leaves out its empty cells."""

    parts: tuple[Part, ...] = ()
    confusion: tuple[Confusion, ...] = ()


def breakdown(rollouts: Iterable[Rollout], rows: Iterable[Row], metric: str) -> Breakdown:
    scored = [rollout for rollout in rollouts if rollout.score is not None]
    scores = defaultdict(list)
    for rollout in scored:
        for name, score in rollout.parts.items():
            scores[name].append(score)
    parts = sorted((Part(name, fmean(each), len(each)) for name, each in scores.items()), key=lambda part: part.score)
    return Breakdown(tuple(parts), _confusion(scored, rows) if metric.strip().lower() == "label" else ())


def _confusion(rollouts: list[Rollout], rows: Iterable[Row]) -> tuple[Confusion, ...]:
    if any(rollout.answer is None and rollout.score == 1 for rollout in rollouts):
        return ()  # They were stored before answers were.
    targets = {row.id: row.target for row in rows}
    labels = Label(targets.values())
    cells: Counter[tuple[str, str]] = Counter()
    for rollout in rollouts:
        if rollout.row not in targets:
            continue
        read = labels.spelling(rollout.answer) if rollout.answer else NO_LABEL
        if rollout.score == 1:
            cells[read, read] += 1
        else:
            expected = labels.spelling(answers(targets[rollout.row])[0])
            cells[expected, SEVERAL_LABELS if SEVERAL in read else read] += 1
    return tuple(Confusion(expected, read, rows) for (expected, read), rows in sorted(cells.items()))
