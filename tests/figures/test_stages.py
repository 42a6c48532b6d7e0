import pytest

from mapro_core.figures.stages import strip
from mapro_core.search.methods.catalog import METHODS
from mapro_core.search.records import Check
from mapro_core.search.steps import Checked, Stopped
from tests.figures.rounds import ADOPTING, ASKING, CHOSEN, PROPOSING, after, steered

MARKS = {"done": "+", "skipped": "-", "now": ">", "ahead": ""}
CHECKED = [*ADOPTING, Checked(round=1, check=Check(CHOSEN, 8, 0.1, 0.9, "promoted"))]


@pytest.mark.parametrize(
    ("steps", "review", "upcoming", "working", "expected"),
    [
        ([], "adopted", "survey", False, "0 >survey"),
        (PROPOSING[:1], "adopted", "stop", False, "0 +survey"),
        (PROPOSING[:1], "none", "stop", True, "1 >survey blame mutate try score select check"),
        (PROPOSING, "all", "review", False, "1 +survey +blame +mutate >review try score select check"),
        (ASKING, "adopted", "review", False, "1 +survey +blame +mutate +try -score >review select check"),
        (ASKING, "adopted", "try", False, "1 +survey +blame +mutate +try -score +review >select check"),
        (CHECKED, "none", "stop", False, "1 +survey +blame +mutate +try -score +select +check"),
        ([*CHECKED, Stopped(round=1, stopped="done")], "none", "check", True, "1 >check test"),
        ([*CHECKED, Stopped(round=1, stopped="done")], "none", None, False, "1 -test"),
    ],
)
def test_the_strip_shows_what_ran_what_was_skipped_and_what_is_next(steps, review, upcoming, working, expected):
    found = strip(METHODS["mapro"], after(steps), steered(review=review), upcoming, working)
    assert " ".join([str(found.round), *(MARKS[state] + stage for stage, state in found.states.items())]) == expected
