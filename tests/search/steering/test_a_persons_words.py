"""What becomes of vetoes, edits and rules: in the advisers' requests, in trials and in the knowledge base."""

from dataclasses import replace

from mapro_core.execution.executor import PipelineExecutor
from mapro_core.execution.metrics.catalog import make_metric
from mapro_core.knowledge.harvest import saved_mutations, sightings
from mapro_core.knowledge.records import Entry
from mapro_core.pipeline.graph import END, Route
from mapro_core.search.history import History
from mapro_core.search.records import Check
from mapro_core.search.steering.decisions import Steering
from mapro_core.search.steps import Checked
from tests.knowledge.bases import BRIEF, base_of, harvest, refinement, seen
from tests.search.scripted import Scripted, topic_of
from tests.search.steering.test_steering import REFUND, accepting, card, steering


def with_refund_card(world, kind, text):
    """Decide the first round's cards, that one in this way, and go on to the end."""
    history = world.go(Steering("adopted"))
    refund, waiting = card(history, REFUND), Steering("adopted").waiting(history)
    text = history.candidates[refund].text.replace(REFUND, text) if kind == "edit" else text
    decided = steering("none", (kind, refund, text), *accepting(history, waiting, but=[refund]))
    world.go(decided)
    return refund, decided


def test_a_mutator_that_may_edit_a_neighbour_is_told_its_vetoes():
    world = Scripted(rounds=2)

    def blame(sheet, request):
        agent = "reader" if world.asked("mutate") else "router"
        return {"faults": [fault | {"agent": agent} for fault in Scripted.blame(world, sheet, request)["faults"]]}

    world.blame = blame
    with_refund_card(world, "veto", "We do no refunds.")
    sheet = next(sheet for sheet in world.sheets("mutate") if sheet["edit"] == "reader")
    assert all(words in sheet["vetoed:router"] for words in (REFUND, "We do no refunds."))


def test_an_edited_mutation_is_not_called_vetoed_and_its_wording_gets_no_credit():
    world = Scripted(rounds=2)
    refund, decided = with_refund_card(world, "edit", "Mind refunds.")
    told = world.sheets("blame")[1]["open_faults"]
    assert ("a person rewrote it" in told, "vetoed" in told) == (True, False)
    [found] = [each for each in sightings(world.task, world.history, decided, str) if each.candidate == refund]
    assert (found.outcome, found.fixed, found.effect) == ("replaced", 0, None)


def test_a_wording_that_was_edited_away_does_not_lead_its_refinement():
    first = harvest(seen(BRIEF, "replaced"), seen("Be concise.", "pending"), seen("Keep it short.", "adopted"))
    found = refinement(base_of(a=first, b=harvest(seen(BRIEF, "pending"))), BRIEF)
    assert (found.entry.text, list(found.wordings)[-1]) == ("Keep it short.", BRIEF)


def test_a_mutation_that_tied_on_validation_rows_is_not_adopted_in_the_knowledge_base():
    world = Scripted(rounds=1)
    history = world.go(until="select")
    history.add(Checked(round=1, check=Check(history.incumbent, 12, 0.5, 0.5, "kept")))
    assert {each.outcome for each in sightings(world.task, history, Steering(), str)} == {"accepted"}


def test_a_mutation_is_saved_as_long_as_its_entry_is_approved():
    history = Scripted(rounds=1).go(until="try")
    refund, entry = card(history, REFUND), Entry("k", REFUND, "approved")
    assert saved_mutations(history, Steering(), [entry]) == {refund}
    assert not saved_mutations(history, Steering(), [replace(entry, status="retired"), replace(entry, avoid=True)])
    assert saved_mutations(history, steering("none", ("veto", refund)), [replace(entry, avoid=True)]) == {refund}


def test_a_stated_rule_is_tried_only_on_rows_that_reach_its_agent():
    world = Scripted(rounds=1)
    routes = (Route("reader", "router", "Topic"), Route("reader", END, "general"))
    pipeline = replace(world.pipeline, routes=routes, output="")
    world.task, world.history = replace(world.task, pipeline=pipeline), History(pipeline)
    metric = make_metric("label", world.task.splits.train, world.gate)
    world.services = replace(world.services, executor=PipelineExecutor(pipeline, metric, world.gate))
    reaching = ("refund", "hello")
    world.reader = lambda request: Scripted.reader(world, request) if topic_of(request.user) in reaching else "general"
    world.go(until="survey")
    world.go(until="survey")
    history = world.go(steering("none", ("rule", 1, REFUND)), until="try")
    evidence = history.evidence[history.written[1]]
    tried = (*evidence.failing, *evidence.passing, *evidence.aim)
    assert {topic_of(world.task.train_rows[row].inputs["input"]) for row in tried} == set(reaching)
    assert evidence.fixed == evidence.failing
