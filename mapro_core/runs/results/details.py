"""What every result tells besides its score: each row's outcome, and what went wrong on the way."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, TypedDict

from mapro_core.data.rows import Row
from mapro_core.execution.breakdown import Breakdown, breakdown
from mapro_core.execution.rollout import Rollout
from mapro_core.execution.routes import branch_shares
from mapro_core.execution.setbacks import Setback, setbacks
from mapro_core.pipeline.graph import Edge, Pipeline
from mapro_core.pipeline.requests import row_text


@dataclass(frozen=True)
class RowChange:
    """One row under the old prompts and under the new."""

    row: Row
    before: Rollout
    after: Rollout

    @property
    def gain(self) -> float:
        """0 if either side is unscored."""
        if self.before.score is None or self.after.score is None:
            return 0.0
        return self.after.score - self.before.score

    def to_json(self) -> dict[str, Any]:
        return {**row_json(self.row), "before": rollout_json(self.before), "after": rollout_json(self.after)}


@dataclass(frozen=True, kw_only=True)
class PairedResult:
    """`tested` holds the rows on which old and new prompts were compared.

    `shares` is the share of those rows that took each hand-off with a condition, under the new prompts.
    `breakdown_before` and `breakdown` give the old and the new score on them by field, check and label.
    """

    tested: tuple[RowChange, ...]
    setbacks: tuple[Setback, ...]
    shares: Mapping[Edge, float]
    breakdown_before: Breakdown
    breakdown: Breakdown

    @property
    def fixed(self) -> tuple[RowChange, ...]:
        return tuple(change for change in self.tested if change.gain > 0)

    @property
    def broken(self) -> tuple[RowChange, ...]:
        return tuple(change for change in self.tested if change.gain < 0)

    def details_json(self) -> dict[str, Any]:
        return {
            "setbacks": setbacks_json(self.setbacks),
            "branches": shares_json(self.shares),
            "breakdown_before": breakdown_json(self.breakdown_before),
            "breakdown": breakdown_json(self.breakdown),
            "results": [change.to_json() for change in self.tested],
        }


class PairedDetails(TypedDict):
    """The fields of a `PairedResult`."""

    tested: tuple[RowChange, ...]
    setbacks: tuple[Setback, ...]
    shares: Mapping[Edge, float]
    breakdown_before: Breakdown
    breakdown: Breakdown


def paired_details(
    pipeline: Pipeline, metric: str, tested: Sequence[RowChange], every_rollout: Iterable[Rollout]
) -> PairedDetails:
    """What a test, a confirmation and a check all tell of their rows."""
    rows = [change.row for change in tested]
    before, after = [change.before for change in tested], [change.after for change in tested]
    return PairedDetails(
        tested=tuple(tested),
        setbacks=tuple(setbacks(every_rollout)),
        shares=shares_of(pipeline, after),
        breakdown_before=breakdown(before, rows, metric),
        breakdown=breakdown(after, rows, metric),
    )


def shares_of(pipeline: Pipeline, rollouts: Iterable[Rollout]) -> dict[Edge, float]:
    """Of the scored rollouts, since an unscored one may have stopped short of its router."""
    return branch_shares(pipeline, [rollout for rollout in rollouts if rollout.score is not None])


def breakdown_json(found: Breakdown) -> dict[str, Any]:
    return {"parts": list(map(asdict, found.parts)), "confusion": list(map(asdict, found.confusion))}


def shares_json(shares: Mapping[Edge, float]) -> list[dict[str, Any]]:
    return [{"from": source, "to": target, "share": share} for (source, target), share in shares.items()]


def row_json(row: Row) -> dict[str, Any]:
    """`earlier` is there only for a row of a conversation."""
    shown: dict[str, Any] = {"input": row_text(row.inputs), "target": row.target}
    if row.earlier:
        shown["earlier"] = [{"role": turn.role, "content": turn.text} for turn in row.earlier]
    return shown


def rollout_json(rollout: Rollout) -> dict[str, Any]:
    return {
        "output": rollout.output,
        "score": rollout.score,
        "answer": rollout.answer,
        "feedback": rollout.error or rollout.feedback,
        "parts": dict(rollout.parts),
    }


def setbacks_json(found: Iterable[Setback]) -> list[dict[str, Any]]:
    return [{**asdict(setback), "agents": list(setback.agents)} for setback in found]
