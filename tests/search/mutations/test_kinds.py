"""When each kind of mutation is due, and what it may hold."""

from dataclasses import replace

import pytest

from mapro_core.models.cost import tokens_in
from mapro_core.search.mutations import examples, recast, rule, tidy
from mapro_core.search.records import Candidate, Evidence, Fault
from tests.search.scripted import Scripted
from tests.search.situations import add_rule, add_scores, search_of
from tests.search.test_loop import Wordy

FAULTS = [Fault(number, "Lost.", "router", (), 2) for number in range(3)]


def test_the_mutator_is_not_shown_the_last_row_of_a_fault_so_that_a_patch_cannot_pass_for_a_rule():
    world = Scripted()
    rows = add_scores(world, (0, 1), [0.0, 0.0])
    order, *_ = rule.orders_by_size(search_of(world, "mutate"), "router", [replace(FAULTS[0], rows=rows)])
    assert order.shown == rows[:1]


class NoLateParcels(Scripted):
    rules = {"refund": "billing", "login": "access", "invoice": "billing"}  # noqa: RUF012


@pytest.mark.parametrize(
    ("names", "stored"),
    [
        (["case -> desk"] * 3, [""] * 3),
        (["case -> desk", "case -> desk", "late parcel -> shipping"], ["case -> desk", "case -> desk", ""]),
    ],
    ids=["given to every fix", "copied from the instruction"],
)
def test_a_name_that_does_not_tell_a_lesson_from_others_is_dropped(names, stored):
    world = NoLateParcels()
    world.fix = lambda n, *rest: [edit | {"lesson": names[n - 1]} for edit in Scripted.fix(world, n, *rest)]
    assert [candidate.lesson for candidate in world.go(until="mutate").candidates[2:]] == stored


def is_recast_due(fixed=1, faults=FAULTS, earlier=0, had_empty_reply=False):
    """In round 2, after a rule of round 1 fixed so many of six rows."""
    world, rows = Scripted(), tuple("abcdef")
    history = world.history
    add_rule(history, "A.", Evidence(True, rows, rows[:fixed]), round=1)
    for number in range(earlier):
        add_rule(history, f"Table {number}.", why=recast.WHY)
    if had_empty_reply:
        history.add_candidate(Candidate(3, "router", "", "mutator", parent=1, why=recast.WHY, stopped="not JSON"))
    return recast.is_due(search_of(world, "mutate", round=2), "router", faults)


@pytest.mark.parametrize("unless", [{"fixed": 4}, {"faults": FAULTS[:2]}, {"earlier": 3}, {"had_empty_reply": True}])
def test_a_recast_is_for_many_faults_whose_rules_were_ignored_and_is_not_asked_for_without_end(unless):
    assert (is_recast_due(earlier=2), is_recast_due(**unless)) == (True, False)


def with_long_rules(count):
    world = Scripted()
    for number in range(count):
        longer = add_rule(world.history, f"Rule {number}: {'word ' * 200}", parent=world.history.incumbent[1])
        world.history.incumbent = (0, longer)
    return world


def test_tidying_is_due_once_and_only_where_there_are_several_rules_to_merge():
    world = with_long_rules(4)
    assert (tidy.due(search_of(with_long_rules(3))), tidy.due(search_of(world))) == ([], ["router"])
    add_rule(world.history, "Shorter.", why=tidy.WHY)
    assert tidy.due(search_of(world)) == []


def test_tidying_that_saves_next_to_nothing_is_not_tried():
    world = Wordy()
    world.shortened = lambda line: line.replace(" firmly", "")
    assert world.go().candidates[-1].stopped == "it saves too little"


def examples_for(output="billing"):
    """The block for one fault of ten rows, where the twenty passing rows have this reply."""
    world = Scripted(examples=True)
    rows = add_scores(world, (0, 1), [0.0] * 10, output="wrong")
    add_scores(world, (0, 1), [1.0] * 20, first=10, output=output)
    proposal, _ = examples.propose(search_of(world, "mutate"), "router", [replace(FAULTS[0], rows=rows)])
    return proposal.changes[0].mutation.new


def test_a_block_of_examples_is_limited_in_number_and_in_tokens():
    assert examples_for().count("=>") == 8
    assert 400 < tokens_in(examples_for("Step.\n" * 150)) <= 800


def test_where_passing_replies_are_laid_out_every_example_is_such_a_reply_and_never_a_bare_answer():
    block = examples_for("Because.\nDesk: billing")
    assert block.count("=>") == block.count("=> Because.\nDesk: billing") == 8
