import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.grouping import by_name, measure, mutations
from mapro_core.knowledge.curating import merge
from mapro_core.knowledge.refinements import refinements_of
from mapro_core.runs.workspace import Workspace
from mapro_core.search.refinement_names import tidy_name
from tests.knowledge.bases import base_of, harvest, imported, practice_run, refinement, seen

REAL = mutations()


def together(*names):
    found = (seen(f"Text {number}.", name=tidy_name(name)) for number, name in enumerate(names))
    return len(refinements_of(base_of(r=harvest(*found)))) == 1


def test_names_that_differ_in_form_or_by_a_word_are_one_refinement():
    assert together("Exchange rates → Transfers", "the exchange rate->transfers", "wrong exchange rate => to transfers")


@pytest.mark.parametrize(
    "names",
    [
        ("pin change -> security", "pin change -> billing"),
        ("virtual card -> security", "lost card -> security"),
        ("hard sums -> show steps", "hard sums -> never show steps"),
        ("titles -> keep title", "titles -> don't keep title"),
        ("long summary -> 20 words", "long summary -> words 20 50"),
        ("no arrow", "no arrow"),
    ],
)
def test_opposites_and_what_is_no_name_stay_apart(names):
    assert not together(*names)


def test_real_mutations_are_still_grouped_well():
    precision, recall = measure([each for each in REAL if not each.warm], by_name)
    assert precision >= 0.95 and recall >= 0.85


@given(st.lists(st.sampled_from(REAL), max_size=12), st.randoms())
def test_the_groups_do_not_depend_on_the_order_of_arrival(written, chance):
    bases = [base_of(**{f"r{i}": harvest(seen(w.text, name=tidy_name(w.name)))}) for i, w in enumerate(written)]
    whole = base_of(**{run: its for base in bases for run, its in base.harvests.items()})
    assert refinements_of(imported(base_of(), *chance.sample(bases, len(bases)))) == refinements_of(whole)


def test_after_a_merge_a_paraphrase_of_either_half_joins_the_entry():
    base = base_of(r1=harvest("Be brief.", seen("Cite it.", name="claim -> cite source")))
    base = merge(base, [refinement(base, "Be brief."), refinement(base, "Cite it.")])
    later = base_of(r2=harvest("Keep it short.", seen("Nenne die Quelle.", name="claims -> cite sources")))
    assert [len(each.seen) for each in refinements_of(imported(base, later)).values()] == [4]


def test_the_practice_models_paraphrases_are_grouped_by_their_fault():
    workspace = Workspace()
    for training in (30, 45, 60):
        practice_run(workspace, rounds=1, shares=(training, 20, 80 - training))
    refinements = workspace.knowledge.refinements().values()
    assert any(len(each.wordings) > 1 for each in refinements)
    assert all(len({found.sighting.when for found in each.seen}) == 1 for each in refinements)
