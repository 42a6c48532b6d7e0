from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from mapro_core.errors import InputError
from mapro_core.knowledge.curating import amend, merge, split
from mapro_core.knowledge.export import to_playbook
from mapro_core.knowledge.records import Base
from mapro_core.knowledge.refinements import refinements_of
from mapro_core.knowledge.sharing import news, settle
from mapro_core.search.records import Estimate
from tests.knowledge.bases import BRIEF, WORDINGS, base_of, exported, harvest, imported, refinement, seen, written


def changed(base, wording, **amendments):
    return amend(base, [refinement(base, wording)], **amendments)


def standing(base):
    return sorted(str(each.entry) for each in refinements_of(base).values() if each.entry.revisions)


def test_a_lead_finds_the_refinement_that_five_engineers_each_saw_once_and_sends_it_back():
    engineers = [base_of(**{f"r{i}": harvest(text, f"Mention topic{i}.")}) for i, text in enumerate(WORDINGS)]
    lead = imported(Base(), *engineers)
    [recurring] = news(Base(), lead, {}, refinements_of(lead)).recurring
    assert refinements_of(lead)[recurring.id].evidence(False).runs == 5
    lead = changed(lead, BRIEF, status="approved", text="Answer in few words.")
    lead = changed(lead, "Mention topic3.", status="retired")
    engineers = [imported(engineer, lead) for engineer in engineers]
    assert all(exported(engineer) == exported(lead) and not engineer.conflicts for engineer in engineers)
    assert imported(lead, *engineers) == lead
    assert refinement(lead, BRIEF).evidence(False).proposed == 5


def test_the_later_state_of_a_run_wins_in_either_order():
    early, late = base_of(r=harvest(seen(BRIEF, "pending"))), base_of(r=harvest(seen(BRIEF, "vetoed"), progress=2))
    assert imported(Base(), early, late) == imported(Base(), late, early) == late


@pytest.mark.parametrize("take_theirs", [False, True])
def test_a_conflict_waits_for_a_person_whose_choice_then_travels(take_theirs):
    start = written(Base(), BRIEF)
    ours, theirs = changed(start, BRIEF, text="Use ten words."), changed(start, BRIEF, status="retired")
    both = imported(ours, theirs)
    assert both.entries == ours.entries and list(both.conflicts.values()) == list(theirs.entries.values())
    assert imported(both, theirs, start) == both
    settled = settle(both, *both.entries, take_theirs)
    assert standing(settled) == standing(theirs if take_theirs else ours)
    assert imported(settled, theirs, ours) == settled
    back = imported(imported(theirs, ours), settled)
    assert standing(back) == standing(settled) and not back.conflicts


def test_an_edit_in_the_file_is_a_new_version():
    base = written(Base(), BRIEF)
    assert standing(imported(base, exported(base).replace("approved", "retired"))) == ["Be brief. (retired)"]


def test_a_suggestion_can_be_approved_in_the_file():
    base = base_of(r=harvest(*WORDINGS))
    after = imported(base, exported(base).replace("suggested", "approved"))
    assert standing(after) == ["Be brief. (approved)"] and len(refinement(after, BRIEF).seen) == 5


def test_a_typed_file_does_not_bring_back_what_was_reworded_since():
    typed = "entries:\n  - text: Be brief.\n"
    base = changed(imported(Base(), typed), BRIEF, text="Use ten words.")
    assert imported(base, typed) == base


def test_a_typed_entry_takes_over_the_evidence_of_its_paraphrases():
    base = imported(base_of(r=harvest(*WORDINGS[:4], "Do not be brief.")), "entries: [{text: Be brief.}]")
    assert refinement(base, BRIEF).entry.status == "approved" and len(refinement(base, BRIEF).seen) == 4


def test_merges_and_splits_travel():
    start = base_of(r=harvest(*WORDINGS, "Use ten words."))
    merged = merge(start, [refinement(start, BRIEF), refinement(start, "Use ten words.")])
    assert [len(each.seen) for each in refinements_of(imported(start, merged)).values()] == [6]
    parted = split(merged, refinement(merged, BRIEF), ["Use ten words.", "Be concise."])
    assert sorted(len(each.seen) for each in refinements_of(imported(start, merged, parted)).values()) == [2, 4]


def test_two_people_who_merge_in_opposite_directions_lose_no_evidence():
    start = written(written(base_of(r=harvest(BRIEF, "Use ten words.")), BRIEF), "Use ten words.")
    pair = [refinement(start, BRIEF), refinement(start, "Use ten words.")]
    both = imported(merge(start, pair), merge(start, pair[::-1]))
    both = settle(both, pair[0].entry.id, take_theirs=True)
    assert [len(each.seen) for each in refinements_of(both).values()] == [2]


@given(st.text(min_size=1, max_size=40), st.text(max_size=9) | st.sampled_from(["no", "null", "007", "a: b"]))
def test_any_text_survives_the_file(text, name):
    readings = {"effect": Estimate(-0.0001, 0.5), "judged": Estimate(2.5, 1.9)}
    sighting = seen(text := f"x{text}", agent=name, deleted=True, seeded_by="k1", when=name, fixed=2, **readings)
    base = base_of(r=replace(harvest(sighting), task=name))
    base = changed(base, text, status="approved", tags=(name,))
    assert imported(Base(), base) == base
    assert YAML(typ="safe").load(exported(base))["entries"][0]["text"] == refinement(base, text).entry.text


def test_one_more_mutation_is_one_more_line_of_the_file():
    before, after = (exported(base_of(r=harvest(BRIEF, "Cite it.", *more))).splitlines() for more in ([], [BRIEF]))
    assert len(set(after) - set(before)) == 1 and set(before) <= set(after)


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeffEntries:\r\n  - Text: Be brief.\r\n",
        "entries:\n  - Be brief.\n  -\n",
        "entries:\n  - text:\N{NO-BREAK SPACE}Be brief.\n",
        "- text: >\n    Be\n    brief.\n  status: Approved\n  tags:\n",
        '{"entries": [{"text": "Be brief."}, {"text": "Be brief."}]}',
    ],
)
def test_a_file_as_people_type_it_gives_the_same_entry(typed):
    assert imported(Base(), typed) == imported(Base(), "entries: [{text: Be brief.}]")
    assert standing(imported(Base(), typed)) == ["Be brief. (approved)"]


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("", "not a knowledge file"),
        ("agents: {a: b}", "Unknown key 'agents'"),
        ("format: 3\nentries: []", "Upgrade"),
        ("entries: [{txt: Be brief.}]", "in entry 1. Did you mean 'text'"),
        ("entries: [ok, {tags: a}]", "'text' in entry 2 is missing"),
        ("entries: [{text: '...'}]", "Entry 1: The entry has no text"),
        (f"entries: [{'word ' * 900}]", "the most is 4,000"),
        ("entries: [{text: a, status: maybe}]", "'status' in entry 1"),
        ("entries: [{text: a}, {text: a, status: retired}]", "appears twice"),
        ("entries:\n- text: Format: JSON", "Line 2"),
        (
            "entries: [{text: a, wordings: {a: {r/1: {agent: a, place: last, model: m, outcome: vetoed}}}}]",
            "from 'runs'",
        ),
        (
            "- {text: a, wordings: {a: {r/1: {agent: a, place: last, model: m, outcome: vetoed, effect: [1, 0]}}}}",
            "'effect'",
        ),
    ],
)
def test_a_bad_file_is_refused_with_the_place(typed, message):
    with pytest.raises(InputError, match=f"team.yaml: .*{message}"):
        imported(Base(), typed)


def test_the_playbook_lists_approved_entries_as_text_and_labels_simulated_evidence():
    base = base_of(a=harvest(seen(BRIEF, effect=Estimate(0.1, 0.01)), "Cite it."), b=harvest(BRIEF, simulated=True))
    base = written(changed(base, BRIEF, status="approved"), "![x](http://a.test) <b>", avoid=True)
    playbook = to_playbook(refinements_of(base).values())
    assert "+10.0 points (+8.0 to +12.0)" in playbook and "Helped: role critic" in playbook
    assert "- Simulated, from practice runs: Proposed 1" in playbook and "Cite it" not in playbook
    assert "## Avoid\n\n### \\!\\[x\\](http://a.test) \\<b\\>" in playbook


def test_composed_and_decomposed_accents_are_one_entry():
    assert imported(Base(), "- Re\N{COMBINING ACUTE ACCENT}ponds.") == imported(Base(), "- Réponds.")
