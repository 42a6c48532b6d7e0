from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.grouping import EDITS, grouped, labelled, measure
from mapro_core.knowledge.curating import merge
from mapro_core.knowledge.grouping import regrouped
from mapro_core.knowledge.records import Base, wording_of
from tests.knowledge.bases import base_of, harvest, lesson

TUNING = labelled(EDITS / "tuning.yaml")


def together(first, second):
    return len(set(grouped([first, second], 0).values())) == 1


@pytest.mark.parametrize(
    "pair",
    [
        ("Show your steps.", "Think step by step."),
        ("Be brief.", "Do not be verbose."),
        ("Don't forget the units.", "Always state the unit."),
        ("Never answer without citing sources.", "Cite your sources."),
        ("Examples are not needed.", "Do not give examples."),
        ("Mention the warranty.", "always mention  warranties"),
    ],
)
def test_paraphrases_are_grouped(pair):
    assert together(*pair)


@pytest.mark.parametrize(
    "pair",
    [
        ("Show your steps.", "Do not show your steps."),
        ("Show your steps.", "Don\N{RIGHT SINGLE QUOTATION MARK}t show your steps."),
        ("Use emoji, tables or examples.", "Do not use emoji, tables or examples."),
        ("No emoji and no examples.", "No emoji, but examples."),
        ("Prefer recall over precision.", "Prefer precision over recall."),
        ("Use at most 20 words in the summary of the ticket.", "Use at most 50 words in the summary of the ticket."),
        ("If the film review is mixed, say positive.", "If the film review is mixed, say negative."),
        ("Summarize the related warranty clauses.", "Summarize the unrelated warranty clauses."),
        ("Use an informal tone.", "Use the information."),
        ("Zeige bitte immer deine Rechenschritte.", "Zeige bitte nie deine Rechenschritte."),
    ],
)
def test_opposites_stay_apart(pair):
    assert not together(*pair)


def test_the_tuning_set_is_still_grouped_well():
    precision, recall = measure(TUNING)
    assert precision >= 0.95 and recall >= 0.9


@given(st.lists(st.sampled_from(list(TUNING)) | st.text(min_size=1), max_size=12), st.lists(st.text(min_size=1)))
def test_every_wording_gets_a_home_that_later_runs_do_not_move(first, later):
    before = base_of(r2=harvest(*first))
    after = regrouped(Base(harvests={**before.harvests, "r1": harvest(*later)}, homes=before.homes))
    assert after.homes.keys() == {wording_of(text) for text in first + later}
    assert before.homes.items() <= after.homes.items()


def test_after_a_merge_a_paraphrase_of_either_half_joins_the_entry():
    base = base_of(r1=harvest("Be brief.", "Cite your sources."))
    base = merge(base, [lesson(base, "Be brief."), lesson(base, "Cite your sources.")])
    later = harvest("Keep it short.", "Include citations.")
    assert len(regrouped(replace(base, harvests={**base.harvests, "r2": later})).members) == 1
