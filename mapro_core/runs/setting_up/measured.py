"""Keep what a trial on three rows measured in New run's draft, for as long as it describes the set-up."""

import hashlib

from pydantic import TypeAdapter

from mapro_core.data.rows import Splits
from mapro_core.runs.setting_up.run_draft import RunDraft
from mapro_core.runs.setting_up.tryouts import TRIED_ROWS
from mapro_core.runs.setup import Setup
from mapro_core.search.spending import Measured

PREFIX = "measured-"

_CODEC = TypeAdapter(Measured)


def keep_measured(draft: RunDraft, setup: Setup, splits: Splits, measured: Measured) -> None:
    draft.forget(PREFIX)
    draft.set(_name(setup, splits), _CODEC.dump_python(measured, mode="json"))


def measured_for(draft: RunDraft, setup: Setup, splits: Splits) -> Measured | None:
    """None once the pipeline, metric, models, tools or rows have changed. The caps and options do not matter."""
    kept = draft.values.get(_name(setup, splits))
    return _CODEC.validate_python(kept) if kept else None


def _name(setup: Setup, splits: Splits) -> str:
    tried = Setup(setup.source, setup.metric, setup.models, tools=setup.tools)
    rows = "".join(row.id for row in splits.train[:TRIED_ROWS])
    return PREFIX + hashlib.sha256((tried.to_json() + rows).encode()).hexdigest()[:16]
