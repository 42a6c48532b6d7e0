"""A run's champion as files, and the rows that it fixed as a regression set."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from mapro_core.data.export.json_lines import as_json_lines
from mapro_core.errors import InputError
from mapro_core.pipeline.checks import suggestion
from mapro_core.pipeline.formats.write import FORMS
from mapro_core.runs.results.frontier import frontier
from mapro_core.runs.results.report import measured
from mapro_core.runs.run import Run

REGRESSION = "regression"
MODELS = "models.json"


def exported(run: Run, form: str, with_models: bool = True) -> dict[str, str]:
    """Text by relative path."""
    if form == REGRESSION:
        return {"regression.jsonl": regression_set(run)}
    if form not in FORMS:
        raise InputError(f"There is no export format {form!r}. {suggestion(form, (*FORMS, REGRESSION))}")
    files = run.export(form)
    if with_models and (found := frontier(run)) and found.moved:  # Specs alone, with no address or key.
        name = next(name for name in (MODELS, f"mapro-{MODELS}") if name not in files)
        files[name] = json.dumps(found.models, indent=2, ensure_ascii=False) + "\n"
    return files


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
    history, rows, champion = run.history, run.rows, run.champion
    before = measured(history, *history.as_run(history.start))
    after = measured(history, champion.prompts, champion.models)
    fixed = [
        rows[row]
        for row, rollout in after.items()
        if row in before and (rollout.score or 0.0) > (before[row].score or 0.0)
    ]
    if not fixed:
        raise InputError(
            f"The champion of run {run.id} was not seen to fix any row, so there is no regression set. "
            f"`mapro report {run.id}` says how the run stands."
        )
    return as_json_lines(fixed)
