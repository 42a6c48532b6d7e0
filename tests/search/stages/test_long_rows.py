"""Rows too long for the blamer's context do not keep it from the others."""

from mapro_core.data.rows import make_row
from mapro_core.search.stages.blame import blame
from tests.search.scripted import Scripted
from tests.search.situations import search_of


def blamed(rows):
    class Given(Scripted):
        def split(self, name, count):
            return tuple(make_row({"input": f"{name} {n} about {text}"}, right) for n, (text, right) in enumerate(rows))

    world = Given()
    search = search_of(world, "blame", round=1)
    search.roll_out((world.history.start, row) for row in world.task.splits.train)
    return blame(search)


def test_one_oversized_failure_is_left_out_and_not_the_failures_after_it():
    event = blamed([("refund " + "and more " * 20_000, "billing"), ("parcel", "shipping"), ("hello", "general")])
    assert event.trouble is None and [fault.text for fault in event.faults] == ["Send parcel tickets to shipping."]


def test_long_passing_rows_give_way_to_the_only_failure():
    event = blamed([("parcel", "shipping"), *[("hello " + "and more " * 5000, "general")] * 6])
    assert event.trouble is None and len(event.faults) == 1
