"""Recasts and examples are kept whole, but for lines that quote a row."""

import json
from dataclasses import replace

import pytest

from mapro_core.data.rows import make_row
from mapro_core.knowledge.clearing import cleared
from mapro_core.knowledge.export import to_playbook
from mapro_core.knowledge.file import read_shared
from mapro_core.knowledge.harvest import changed_text, sighting_of
from mapro_core.knowledge.records import Base
from mapro_core.knowledge.refinements import refinements_of
from mapro_core.knowledge.sharing import absorb
from mapro_core.search.fitted_refinements import FittedRefinement, objection_to_ruled_out
from mapro_core.search.mutations.recast import WHY
from mapro_core.search.mutations.refinement import habits
from mapro_core.search.prompts.replacements import Replacement, difference
from mapro_core.search.records import Candidate, Mutation
from tests.knowledge.test_in_a_run import refinements_from
from tests.search.scripted import NOBODY, ROUTER, Scripted, rows_of
from tests.search.situations import add_rule, search_of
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


TABLE = "refund -> billing\nparcel -> shipping\nlogin -> access"
LETTER = make_row({"input": "about refund\nplease cancel the double charge\nI have HIV\nOlga"}, "billing")


def kept_of(section):
    world = Scripted()
    task = replace(world.task, splits=replace(world.task.splits, test=(LETTER,)))
    seen = sighting_of(world.history, NOBODY, world.history.candidates[add_rule(world.history, section)], "")
    return [(each.text, each.rewrote) for each in cleared(task, world.history, [seen], {})]


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_of_a_section_that_quotes_a_row_only_the_table_is_kept(gap):
    heading = "Copy the one line that matches best."
    examples = "Ticket: Good morning\n=> general\nTicket: please cancel the double charge\nOlga\n=> billing"
    assert kept_of(gap.join((heading, TABLE, examples))) == [(f"{heading}\n{TABLE}", True)]
    assert kept_of(gap.join((heading, examples))) == []


def test_a_short_line_of_a_row_is_a_quotation():
    assert kept_of("For example:\nI have HIV\n=> billing") == []


def test_a_recast_is_kept_with_the_lines_that_it_left_and_one_agents_recasts_have_one_name():
    history, names = Scripted().history, set()
    for last in ("other -> general", "the rest -> general"):
        passage = f"{TABLE}\n2. If unsure, say general.\n\n{last}"
        text = ROUTER.replace("1. Be fair.\n2. If unsure, say general.", passage)
        edited = Candidate(
            len(history.candidates),
            "router",
            text,
            "person",
            1,
            1,
            Mutation("written", difference(ROUTER, text)),
            faults=(0, 1),
        )
        history.add_candidate(edited)
        seen = sighting_of(history, NOBODY, edited, "")
        assert (seen.text, seen.when) == (passage, WHY)
        names.add(seen.name)
    assert names == {"desk router -> recast"}


def test_a_section_takes_in_none_of_the_paragraph_around_it_and_keeps_its_last_answer():
    before = "We sell tea. Name the topic. Be fair.\nDesk: billing\nReply."
    history = Scripted(agents={"router": {"prompt": before}}).history
    for old, start, new, kept in (
        ("Name the topic.", 13, f"Copy a line.\n{TABLE}.", f"Copy a line.\n{TABLE}."),
        ("", 51, "\nTicket: Refund\nWhich desk?\nDesk: billing", "Ticket: Refund\nWhich desk?\nDesk: billing"),
    ):
        mutation = Mutation("rule", (Replacement(start, old, new),))
        text, _ = history.mutated(1, mutation)
        history.add_candidate(Candidate(len(history.candidates), "router", text, "mutator", 1, 1, mutation))
        assert changed_text(history, len(history.candidates) - 1) == (kept, False)


def test_a_retired_section_is_kept_out_with_other_lines_between_its_own():
    retired = FittedRefinement("k1", TABLE, ("router",), retired=True)
    assert objection_to_ruled_out([retired], "router", ROUTER, ROUTER + "\n" + TABLE.replace("\n", "\nBe fair.\n"))
    assert not objection_to_ruled_out([retired], "router", ROUTER, ROUTER + "\nrefund -> billing")


def test_every_habit_is_tried_before_any_is_tried_on_a_second_agent():
    typed = tuple(FittedRefinement(word, f"Be {word}.", ("reader", "router")) for word in ("calm", "brief", "exact"))
    world = Scripted(refinements=typed)
    add_rule(world.history, "Be calm.", refinement="calm")
    assert [each.refinement for each in habits(search_of(world, "mutate"), ["router", "reader"])] == ["brief", "exact"]


def test_the_playbook_has_a_section_as_a_block_and_a_fenced_file_is_read():
    typed = read_shared("typed.yaml", f"```yaml\nentries:\n  - text: {json.dumps(TABLE)}\n```\n".encode())
    playbook = to_playbook(refinements_of(absorb(Base(), typed)).values())
    assert "\n\n    refund -> billing\n    parcel -> shipping\n    login -> access\n\n" in playbook
