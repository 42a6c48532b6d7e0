"""A metric that is a function of the user's."""

from collections.abc import Sequence
from numbers import Real

import numpy as np

from mapro_core.data.rows import Row
from mapro_core.errors import InputError
from mapro_core.execution import functions
from mapro_core.execution.metrics.verdict import RIGHT, Metric, Verdict
from mapro_core.execution.rollout import Turn


def own_metric(function: functions.Function) -> Metric:
    """`function(output, target)`, with the row's inputs as a third argument and the turns as a fourth if it wants."""
    name = functions.name_of(function)
    count = functions.takes(function, (2, 3, 4), "f(output, target), with inputs and turns after them if needed")

    def grade(row: Row, output: str, turns: Sequence[Turn]) -> Verdict:
        arguments = (output, row.target, dict(row.inputs), turns)
        result = functions.call(function, *arguments[:count])
        score, feedback = result if isinstance(result, tuple) and len(result) == 2 else (result, "")
        if score is None:
            return Verdict(None, feedback or f"The function {name} returned None.")
        if not isinstance(score, (Real, np.bool_)) or not 0 <= float(score) <= 1:
            raise InputError(
                f"The function {name} returned {result!r:.80}. Return a score from 0 to 1, or (score, feedback)."
            )
        usual = RIGHT.feedback if score == 1 else f"The output scores {float(score):.2g} out of 1."
        return Verdict(float(score), str(feedback or usual))

    return Metric(name, grade)
