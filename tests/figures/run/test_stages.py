import pytest

from mapro_core.figures.run.stages import strip
from mapro_core.search.methods.catalog import METHODS
from mapro_core.search.records import Check
from mapro_core.search.steps import Checked, Stopped
from tests.figures.rounds import ADOPTING, ASKING, CHOSEN, PROPOSING, after, steered

MARKS = {"done": "+", "skipped": "-", "now": ">", "ahead": ""}
CHECKED = [*ADOPTING, Checked(round=1, check=Check(CHOSEN, 8, 0.1, 0.9, "promoted"))]


@pytest.mark.parametrize(
    ("steps", "review", "upcoming", "underway", "expected"),
    [
        ([], "adopted", "survey", (0, "survey"), "0 >survey"),
        (PROPOSING[:1], "adopted", "stop", None, "0 +survey"),
        (PROPOSING[:1], "none", "stop", (1, "survey"), "1 >survey blame mutate try score select check"),
        (PROPOSING, "all", "review", None, "1 +survey +blame +mutate >review try score select check"),
        (ASKING, "adopted", "review", None, "1 +survey +blame +mutate +try -score >review select check"),
        (ASKING, "adopted", "try", (1, "select"), "1 +survey +blame +mutate +try -score +review >select check"),
        (ADOPTING, "none", "check", None, "1 +survey +blame +mutate +try -score +select check"),
        (ADOPTING, "none", "check", (2, "blame"), "2 -survey >blame mutate try score select check"),
        (CHECKED, "none", "stop", None, "1 +survey +blame +mutate +try -score +select +check"),
        ([*CHECKED, Stopped(round=1, stopped="done")], "none", "check", (1, "check"), "1 >check test"),
        ([*CHECKED, Stopped(round=1, stopped="done")], "none", "check", (1, "test"), "1 -check >test"),
        ([*CHECKED, Stopped(round=1, stopped="done")], "none", None, None, "1 -test"),
    ],
)
def test_the_strip_shows_what_ran_what_was_skipped_and_what_is_under_way(steps, review, upcoming, underway, expected):
    found = strip(METHODS["mapro"], after(steps), steered(review=review), upcoming, underway)
    assert " ".join([str(found.round), *(MARKS[state] + stage for stage, state in found.states.items())]) == expected
