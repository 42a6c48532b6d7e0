"""Mutations that share rollouts each get only their own gains and losses, also where scores are fractions."""

from dataclasses import replace

import pytest

from mapro_core.execution.rollout import Rollout
from mapro_core.search.records import Fault
from mapro_core.search.stages.try_mutations import try_these
from tests.search.scripted import Scripted
from tests.search.situations import add_rule, appending, search_of


class Marked:
    """Rows are numbered, and `marks` scores one from the router's prompt, its number and whether it is a rerun."""

    def __init__(self, marks):
        self.world = Scripted(rows=16)
        self.rows = [row.id for row in self.world.task.splits.train]
        self.marks = marks
        self.world.services = replace(self.world.services, executor=self)
        self.search = search_of(self.world, "try", round=1)
        self.search.roll_out((self.world.history.start, row) for row in self.world.task.splits.train)

    def rollout(self, prompts, row, redrawn=()):
        return Rollout(row.id, (), "", self.marks(prompts["router"], self.rows.index(row.id), bool(redrawn)))

    def rule(self, line, numbers):
        history = self.world.history
        fault = len(history.faults)
        history.faults[fault] = Fault(fault, line, "router", tuple(self.rows[n] for n in numbers), 1, share=0.1)
        return add_rule(history, line, fault=fault)

    def worked(self, *mutations):
        evidence = try_these(self.search, mutations).evidence
        return [evidence[mutation].worked for mutation in mutations]


@pytest.mark.parametrize(("needed", "worked"), [("A", [True, False]), ("B", [False, True]), ("AB", [True, True])])
def test_of_two_fixes_for_one_row_only_those_that_it_needs_have_worked(needed, worked):
    case = Marked(lambda prompt, number, _: float(number > 0 or all(f"Rule {name}" in prompt for name in needed)))
    assert case.worked(case.rule("Rule A", [0]), case.rule("Rule B", [0])) == worked


def test_anothers_small_gains_do_not_hide_a_mutations_harm():
    def marks(prompt, number, _):
        if number < 4:
            return 0.1 * ("Rule B" in prompt) if number % 2 else float("Rule A" in prompt)
        return 0.0 if number == 4 and "Rule B" in prompt else 0.7 + 0.25 * ("Rule A" in prompt)

    case = Marked(marks)
    assert case.worked(case.rule("Rule A", [0, 2]), case.rule("Rule B", [1, 3])) == [True, False]


def test_a_small_gain_by_luck_does_not_erase_a_large_fix():
    case = Marked(lambda prompt, number, again: 1.0 if number > 2 or "Rule A" in prompt else 0.2 + 0.1 * again)
    mutation = case.rule("Rule A", [0, 1, 2])
    assert len(try_these(case.search, [mutation]).evidence[mutation].fixed) == 2


def test_a_tidying_that_ruins_partly_right_rows_has_not_worked():
    case = Marked(lambda prompt, number, _: 1.0 if number > 1 else 0.9 * ("Shorter" not in prompt))
    history = case.world.history
    tidying = add_rule(history, "Shorter")
    history.candidates[tidying] = replace(
        history.candidates[tidying], edit=appending(history.candidates[1], "Shorter", "tidy")
    )
    assert case.worked(tidying) == [False]


def test_a_fix_for_a_complaint_on_a_passing_row_is_tried_on_the_rows_that_fail():
    case = Marked(lambda prompt, number, _: float(number > 3 or "Rule A" in prompt))
    assert case.worked(case.rule("Rule A", [9])) == [True]
