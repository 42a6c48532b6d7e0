"""What the blamer is shown, and what is made of its reply."""

from dataclasses import replace

from mapro_core.data.rows import make_row
from mapro_core.search.stages.blame import blame
from mapro_core.search.stages.blaming.complaints import with_complaints
from mapro_core.search.stages.blaming.unrun_rows import unread_rows
from mapro_core.search.steps import Blamed
from tests.search.scripted import Scripted, rows_of
from tests.search.situations import add_scores, search_of
from tests.search.test_loop import Reading


def test_the_blamer_is_shown_25_failures_at_most():
    world = Scripted()
    add_scores(world, (0, 1), [0.0] * 48)
    blame(search_of(world, "blame", round=1))
    assert 0 < len(rows_of(world.sheets("blame")[0], "failed")) <= 25


def test_a_row_that_a_fault_explains_is_not_doubted():
    world = Scripted()
    world.blame = lambda *_: {"faults": [{"fault": "Lost.", "rows": [1], "agent": "router"}], "doubtful": [1]}
    assert world.go(until="blame").steps[-1].doubted == ()


def test_rows_are_no_longer_read_once_a_batch_has_shown_no_fault():
    world = Reading(rows=82)
    world.go(until="survey")
    first, *_ = unread_rows(search_of(world, "blame"))
    world.history.add(Blamed(round=1, read=(first.id,)))
    assert unread_rows(search_of(world, "blame")) == []


class Rambling(Scripted):
    def split(self, name, count):
        return tuple(
            make_row({"input": row.inputs["input"] + " and so on" * 200}, row.target)
            for row in super().split(name, count)
        )


def test_a_row_that_costs_nearly_as_much_to_read_as_to_run_is_not_read():
    world = Rambling()
    world.go(until="survey")
    assert unread_rows(search_of(world, "blame")) == []


class Grumbling(Scripted):
    def split(self, name, count):
        return tuple(replace(row, complaint=f"Complaint {n}.") for n, row in enumerate(super().split(name, count)))


def test_complaints_start_six_faults_in_a_round_at_most():
    world = Grumbling()
    add_scores(world, (0, 1), [0.0] * 10)
    assert len(with_complaints(search_of(world, "blame", round=1), None).faults) == 6
