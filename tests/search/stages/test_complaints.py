"""What people said against a row's recorded output."""

from dataclasses import replace

from mapro_core.execution.metrics.verdict import Metric, Verdict
from mapro_core.search.steps import Blamed
from tests.search.scripted import Scripted, rows_of, rule

COMPLAINT = rule("refund", "billing")


class Complained(Scripted):
    """The last training row about a refund has a complaint, and so has every held-out row."""

    def split(self, name, count):
        rows = list(super().split(name, count))
        if name != "train":
            return tuple(replace(row, complaint="held-out grumble", output="held-out reply") for row in rows)
        rows[-8] = replace(rows[-8], complaint=COMPLAINT, output="recorded reply", rejected=True)
        rows[-4] = replace(rows[-4], complaint="This was mended long ago.")
        return tuple(rows)


def test_advisers_read_a_training_rows_complaint_and_nobody_reads_a_held_out_one():
    world = Complained(rows=200)
    history = world.go()
    [shown] = [row for row in rows_of(world.sheets("blame")[0], "failed") if "complaint" in row]
    assert shown["complaint"] == {"a_person_said": COMPLAINT, "of_the_earlier_reply": "recorded reply"}
    assert not any("held-out" in request.text for request in world.requests)
    assert not any("recorded reply" in request.text for request in world.requests if request.role == "agent")
    assert len(history.faults) == len(world.rules)


class Overlooked(Complained):
    def blame(self, sheet, request):
        return {"faults": [fault for fault in super().blame(sheet, request)["faults"] if fault["fault"] != COMPLAINT]}


def test_a_complaint_that_the_blamer_passes_over_starts_a_fault_in_the_persons_words():
    world = Overlooked()
    history = world.go()
    [fault] = [fault for fault in history.events(Blamed)[0].faults if fault.text == COMPLAINT]
    assert (fault.agent, fault.rows) == ("router", (world.task.splits.train[-8].id,))
    assert COMPLAINT in world.champion["router"]
    assert not any("mended" in fault.text for fault in history.faults.values())


class Unlabelled(Complained):
    def split(self, name, count):
        return tuple(
            replace(row, target=None) if row.complaint == COMPLAINT else row for row in super().split(name, count)
        )


def test_a_complaint_that_the_metric_cannot_see_starts_one_fault_and_changes_no_prompt(monkeypatch):
    monkeypatch.setattr("tests.search.scripted.make_metric", lambda *_: Metric("lax", lambda *_: Verdict(1.0, "")))
    world = Unlabelled()
    history = world.go()
    assert [fault.text for fault in history.faults.values()] == [COMPLAINT]
    assert history.champion == history.start
