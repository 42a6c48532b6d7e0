"""A run's history, its rounds, and each kind of step."""

from mapro_core.search.history import History, Round
from mapro_core.search.steps import (
    Blamed,
    Checked,
    Mutated,
    Reviewed,
    Scored,
    Selected,
    Step,
    Stopped,
    Surveyed,
    Tested,
    Tried,
)

__all__ = [
    "Blamed",
    "Checked",
    "History",
    "Mutated",
    "Reviewed",
    "Round",
    "Scored",
    "Selected",
    "Step",
    "Stopped",
    "Surveyed",
    "Tested",
    "Tried",
]
