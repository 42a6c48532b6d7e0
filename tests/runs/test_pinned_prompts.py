"""A pinned prompt is in the champion, whatever is done to its cards."""

import pytest

from mapro_core.errors import InputError
from mapro_core.search.steering.decisions import Decision
from tests.runs.test_steered_runs import started


def test_an_edit_cannot_empty_a_pinned_prompt(workspace):
    run = started(workspace)
    card = run.history.candidates[run.waiting[0]]
    run.decide(Decision("pin", card.id))
    with pytest.raises(InputError, match="Undo the pin first"):
        run.decide(Decision("edit", card.id, f"{card.text} Thanks."))
    assert run.prompts[card.agent] == card.text
