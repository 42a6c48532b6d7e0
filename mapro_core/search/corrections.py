"""Training rows that a person corrected or set aside, and what is left of the findings that rested on them."""

import json
from collections.abc import Collection
from dataclasses import replace

from mapro_core.data.rows import Splits
from mapro_core.search.records import Corrections, Evidence, Fault


def corrected_splits(splits: Splits, corrections: Corrections) -> Splits:
    """Held-out rows are never changed."""
    answers = {row: json.loads(answer) for row, answer in corrections.items() if answer is not None}
    kept = (row for row in splits.train if row.id in answers or row.id not in corrections)
    return replace(splits, train=tuple(replace(row, target=answers.get(row.id, row.target)) for row in kept))


def changed_rows(then: Corrections, now: Corrections) -> set[str]:
    return {row for row, _ in then.items() ^ now.items()}


def fault_without(fault: Fault, rows: Collection[str]) -> Fault:
    left = _without(fault.rows, rows)
    return replace(fault, rows=left, share=fault.share * len(left) / len(fault.rows)) if fault.rows else fault


def evidence_without(evidence: Evidence, rows: Collection[str]) -> Evidence:
    """A mutation has not worked if all that it fixed was such rows."""
    fixed, aim = _without(evidence.fixed, rows), _without(evidence.aim, rows)
    return Evidence(
        evidence.worked and bool(fixed or not evidence.fixed),
        _without(evidence.failing, rows),
        fixed,
        _without(evidence.passing, rows),
        _without(evidence.broken, rows),
        _without(evidence.unexplained, rows),
        aim,
        evidence.share * len(aim) / len(evidence.aim) if evidence.aim else evidence.share,
    )


def _without(own: tuple[str, ...], rows: Collection[str]) -> tuple[str, ...]:
    return tuple(row for row in own if row not in rows)
