"""Recasts and examples are kept whole, but for lines that quote a row."""

from dataclasses import replace

import pytest

from mapro_core.knowledge.clearing import cleared
from mapro_core.knowledge.harvest import changed_text, sighting_of
from tests.knowledge.test_in_a_run import refinements_from
from tests.search.scripted import NOBODY, ROUTER, Scripted, rows_of
from tests.search.situations import add_rule
from tests.search.test_loop import Small


def test_a_recast_is_kept_for_its_own_pipeline_and_the_next_run_starts_with_one():
    [recast] = [each for each in refinements_from(Small()) if "other -> general" in each.text]
    second = Small(refinements=(recast,), rounds=1)
    assert second.go().test.after == 1 and not second.asked("mutate")
    assert [each["do"] for each in rows_of(second.sheets("recast")[0], "lessons")] == [recast.text]
    elsewhere = replace(second.pipeline, name="another desk")
    assert not any("other -> general" in each.text for each in refinements_from(Small(), elsewhere))


def test_an_example_keeps_an_answer_that_is_already_a_line_of_the_prompt():
    history = Scripted().history
    section = f"Ticket: Hello?\n{ROUTER.splitlines()[0]}\n\nTicket: Goodbye?\n{ROUTER.splitlines()[0]}"
    assert changed_text(history, add_rule(history, section)) == (section, False)


@pytest.mark.parametrize(("own_lines", "is_kept"), [(5, True), (1, False)])
def test_a_long_section_loses_only_the_line_that_quotes_a_row(own_lines, is_kept):
    world = Scripted()
    lines = [f"Case {letter} goes to general." for letter in "VWXYZ"[:own_lines]]
    quoted = world.task.splits.test[0].inputs["input"]
    mutation = add_rule(world.history, "\n".join([*lines, quoted]))
    seen = sighting_of(world.history, NOBODY, world.history.candidates[mutation], "")
    kept = cleared(world.task, world.history, [seen], {})
    assert [(each.text, each.rewrote) for each in kept] == ([("\n".join(lines), True)] if is_kept else [])
