"""Check a set-up's metric, rows and options, before anything is spent."""

from collections.abc import Sequence

from mapro_core.data.rows import Row
from mapro_core.errors import InputError
from mapro_core.pipeline.checks import check_inputs, suggestion
from mapro_core.pipeline.graph import MAX_CANDIDATES
from mapro_core.runs.setup import Setup
from mapro_core.search.methods.catalog import METHODS
from mapro_core.search.task import Options


def check_metric(setup: Setup) -> None:
    if not setup.metric.strip():
        raise InputError("No metric is given. Choose one, such as exact or label.")


def check_rows(setup: Setup, rows: Sequence[Row]) -> None:
    if not rows:
        raise InputError("There are no rows. Give at least one.")
    if setup.executor is None:  # The user's own function fills its placeholders as it likes.
        for columns in {tuple(row.inputs) for row in rows}:
            check_inputs(setup.pipeline, columns)
    elif not any(setup.pipeline.prompts.values()):
        raise InputError("No agent has a prompt, so your function would get none. Write them in the pipeline file.")


def check_options(options: Options) -> None:
    if options.method not in METHODS:
        raise InputError(f"There is no method {options.method!r}. {suggestion(options.method, METHODS)}")
    counts = {"rounds": options.rounds, "patience": options.patience, "validation rows": options.validation_rows}
    for name, count in counts.items():
        if count is not None and count < 1:
            raise InputError(f"The number given for {name} is {count}. Give 1 or more.")
    if not 2 <= options.pool_size <= MAX_CANDIDATES:
        raise InputError(f"The pool size is {options.pool_size}. Give a number from 2 to {MAX_CANDIDATES}.")
