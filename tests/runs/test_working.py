"""How far a run is told to work."""

import pytest

from mapro_core.errors import InputError
from tests.runs.world import practice


def test_a_misspelt_until_is_refused_before_anything_is_spent(workspace):
    run = workspace.create(*practice())
    with pytest.raises(InputError, match="Choose from step, review and auto"):
        run.work("steps")
    assert not run.history.steps
