"""A run's champion as files, and the rows that it fixed as a regression set."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mapro_core.data.rows import Row
from mapro_core.errors import InputError
from mapro_core.pipeline.checks import suggestion, wanted_columns
from mapro_core.pipeline.formats.write import FORMS
from mapro_core.runs.report import measured
from mapro_core.runs.run import Run

REGRESSION = "regression"


def exported(run: Run, form: str) -> dict[str, str]:
    """Text by relative path."""
    if form == REGRESSION:
        return {"regression.jsonl": regression_set(run)}
    if form not in FORMS:
        raise InputError(f"There is no export format {form!r}. {suggestion(form, (*FORMS, REGRESSION))}")
    return run.export(form)


def placed_in(folder: Path, files: Mapping[str, str]) -> dict[Path, bytes]:
    """The names may come from a run that someone else saved, so none may lead out of the folder."""
    for name in files:
        if "\0" in name or not Path(os.path.realpath(folder / name)).is_relative_to(os.path.realpath(folder)):
            raise InputError(
                f"The export has a file {name!r}, which would land outside {folder}. Choose an empty folder, or "
                "export one file with --format inline."
            )
    return {folder / name: text.encode(errors="backslashreplace") for name, text in files.items()}


def regression_set(run: Run) -> str:
    """As JSON Lines: the rows of any split that the champion was seen to score better than the starting prompts."""
    history = run.history
    before, after = measured(history, history.prompts(history.start)), measured(history, run.prompts)
    fixed = [
        run.rows[row]
        for row, rollout in after.items()
        if row in before and (rollout.score or 0.0) > (before[row].score or 0.0)
    ]
    if not fixed:
        raise InputError(
            f"The champion of run {run.id} was not seen to fix any row, so there is no regression set. "
            f"`mapro report {run.id}` says how the run stands."
        )
    wanted = wanted_columns(run.setup.pipeline)
    return "".join(json.dumps(_record(row, wanted), ensure_ascii=False) + "\n" for row in fixed)


def _record(row: Row, wanted: tuple[str, ...]) -> dict[str, Any]:
    record: dict[str, Any] = dict(row.inputs)
    first, text = next(iter(row.inputs.items()))
    if row.earlier:
        turns = [{"role": turn.role, "content": turn.text} for turn in row.earlier]
        record[first] = [*turns, {"role": "user", "content": text}]
    if len(record) == 1 and first not in wanted:  # Under this name it needs no --input.
        record = {"input": record[first]}
    return record if row.target is None else {**record, "target": row.target}
