"""A finished run as one portable file: its set-up, rows, steps and decisions, with no endpoint and no key."""

import gzip
import io
import zlib
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Final, Literal

from pydantic import ConfigDict, TypeAdapter, ValidationError

from mapro_core.data.rows import Splits
from mapro_core.errors import DamagedRunError, InputError
from mapro_core.models.budget import Caps
from mapro_core.pipeline.checks import check_pipeline
from mapro_core.runs.results.agreement import run_grader_notes
from mapro_core.runs.results.report import report
from mapro_core.runs.run import Run
from mapro_core.runs.setup import Setup
from mapro_core.runs.workspace import Workspace
from mapro_core.search.corrections import corrected_splits
from mapro_core.search.methods.catalog import METHODS
from mapro_core.search.steering.decisions import Decision, Review, Steering
from mapro_core.search.steering.inheritance import last_decision
from mapro_core.store.steps import StoredStep

FORMAT: Final = 3
COMPRESSION = 4  # The highest level takes four times as long, for a file that is 7% smaller.
MAX_BYTES = 300_000_000
MAX_NUMBER = 2**31  # Ids above it could overflow in SQLite.
NOT_A_RUN = "This is not a run that this release saved, or it is damaged. Save it again with `mapro save RUN FILE`."


@dataclass(frozen=True)
class Archive:
    format: Literal[1, 2, 3]
    name: str
    setup: Setup
    caps: Caps
    review: Review
    splits: Splits
    steps: tuple[StoredStep, ...]
    decisions: tuple[Decision, ...]


def save(run: Run) -> bytes:
    history, setup = run.history, run.setup
    if not history.finished:
        raise InputError(f"Run {run.id} has not finished, so it cannot be saved to a file. Resume it first.")
    notes = tuple(run_grader_notes(run))
    setup = replace(setup.portable(), recorded=True, recorded_spend=run.spend, recorded_grader_notes=notes)
    steering = run.steering
    archive = Archive(
        FORMAT, run.name, setup, run.caps, steering.review, run.splits, tuple(history.steps), steering.decisions
    )
    text = _codec().dump_json(archive)
    if len(text) > MAX_BYTES:
        raise InputError(
            f"Run {run.id} holds more than {MAX_BYTES // 10**6} MB of text, which is the limit of a saved run. "
            "Copy the workspace's folder instead."
        )
    return gzip.compress(text, COMPRESSION, mtime=0)


def load(workspace: Workspace, content: bytes) -> Run:
    """Add the run to the workspace, unless it is there already. It can be read, but runs no code and makes no calls."""
    archive = _parse(content)
    setup = replace(archive.setup.portable(), recorded=True)
    if known := _copy_in(workspace, setup, archive):
        return known
    try:
        with workspace.database.transaction():
            run = workspace.store.create(
                archive.name, setup.to_json(), archive.splits, archive.caps, archive.review, "finished"
            )
            for position, step in enumerate(archive.steps):
                workspace.store.append(run, position, step)
            opened = Run(workspace, run)
            _check_decisions(opened, archive.decisions)
            workspace.decisions.restore(run, _as_acts(archive), last_decision(opened.history, archive.decisions))
            report(Run(workspace, run))  # Steps that do not fit together fail here, and not later on a page.
    except (LookupError, ValueError, DamagedRunError):
        raise InputError(NOT_A_RUN) from None
    return workspace.open(run)


def _copy_in(workspace: Workspace, setup: Setup, archive: Archive) -> Run | None:
    for record in workspace.store.records():
        with suppress(InputError):  # A damaged run is no copy of this one.
            known = workspace.open(record.id)
            is_same_search = known.setup == setup and tuple(known.history.steps) == archive.steps
            if is_same_search and known.steering.decisions == archive.decisions:
                return known
    return None


def _parse(content: bytes) -> Archive:
    try:
        with gzip.open(io.BytesIO(content)) as file:
            text = file.read(MAX_BYTES + 1)
        if len(text) > MAX_BYTES:
            raise InputError(f"The saved run unpacks to more than {MAX_BYTES // 10**6} MB, which is the limit.")
        archive: Archive | None = _codec().validate_json(text)
    except (OSError, EOFError, zlib.error, ValidationError):
        raise InputError(NOT_A_RUN) from None
    if not archive or not archive.steps or archive.steps[-1].stage != "test":
        raise InputError(NOT_A_RUN)
    if archive.setup.options.method not in METHODS:
        raise InputError(NOT_A_RUN)
    check_pipeline(archive.setup.pipeline)
    return archive


def _check_decisions(run: Run, decisions: tuple[Decision, ...]) -> None:
    rows = {None, *(row.id for row in run.splits.train)}
    for decision in decisions:
        candidates = decision.cell if decision.kind == "override" else (decision.candidate,)
        has_sound_numbers = all(
            0 <= n < MAX_NUMBER for n in (decision.id, decision.act, decision.steps or 0, *decision.cell)
        )
        is_about_this_run = max(candidates) < len(run.history.candidates) and decision.row in rows
        if not (has_sound_numbers and is_about_this_run):
            raise InputError(NOT_A_RUN)
    if len({decision.id for decision in decisions}) < len(decisions):
        raise InputError(NOT_A_RUN)
    corrected_splits(run.splits, Steering(decisions=decisions).answers)  # An answer that is not JSON fails here.


def _as_acts(archive: Archive) -> list[Decision]:
    """Formats 1 and 2 did not say which decisions were made together, or when, so each is an act of its own."""
    return [
        replace(d, act=d.act or d.id, steps=len(archive.steps) if d.steps is None else d.steps)
        for d in archive.decisions
    ]


def _codec() -> TypeAdapter[Any]:
    """Pydantic takes no config for a bare dataclass, but does for a union with one."""
    return TypeAdapter(Archive | None, config=ConfigDict(ser_json_inf_nan="constants"))
