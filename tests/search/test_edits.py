import pytest
from hypothesis import given
from hypothesis import strategies as st

from mapro_core.data.rows import Row
from mapro_core.search import guards
from mapro_core.search.edits import apply, difference, sentences
from mapro_core.search.records import Edit

prompts = st.lists(st.sampled_from(["Go.", "Why?", "a b", "- x", " ", " ", "\n", "\n\n", "\r\n", "{q}", "1."])).map(
    "".join
)


def test_sentences_end_at_stops_and_lines_but_not_inside_numbers_or_lists():
    text = "Use 3.5 units, e.g. these. Why?\n1. First\n- second"
    assert sentences(text) == ["Use 3.5 units, e.g. these.", "Why?", "1. First", "- second"]


@pytest.mark.parametrize(
    ("text", "edit", "edited"),
    [
        ("A. B.\n", Edit("add", new="C."), "A. B. C.\n"),
        ("Rules:\n- a", Edit("add", new="C."), "Rules:\n- a\nC."),
        ("Do not go. go.", Edit("replace", "go.", "Stay."), "Do not go. Stay."),
        ("A. B.\n\nC.", Edit("delete", "B."), "A.\n\nC."),
        ("A. B. C.", Edit("reorder", "C.", "A."), "C. A. B."),
        ("A. B. C.", Edit("reorder", "A."), "B. C. A."),
    ],
)
def test_an_edit_touches_only_its_sentence(text, edit, edited):
    assert apply(text, edit) == edited


@given(prompts)
def test_sentences_lose_no_text(text):
    assert "".join("".join(sentences(text)).split()) == "".join(text.split())


@given(prompts, prompts)
def test_the_difference_of_two_prompts_turns_one_into_the_other(before, after):
    assert apply(before, difference(before, after)).split() == after.split()


def test_growth_is_capped_however_small_each_edit():
    assert "longer than at the start" in guards.objection_to_size("Go.", "word " * 125, Edit("add", new="word"))
    assert guards.objection_to_size("Go.", "word " * 100, Edit("add", new="word")) is None


@pytest.mark.parametrize(
    ("new", "copies"),
    [
        ("Say positive or negative.", None),
        ("Mind the slow burning second act.", "a phrase"),
        ("Mention Zanzibar.", "a name"),
        ("Answer aardvark.", "an answer"),
    ],
)
def test_what_is_particular_to_a_row_may_not_be_copied_but_a_shared_label_may(new, copies):
    shown = [
        Row("a", {"input": "Set in Zanzibar, the slow burning second act drags"}, "negative"),
        Row("b", {}, "aardvark"),
    ]
    train = [*shown, *(Row(str(i), {"input": "dull"}, "negative") for i in range(3))]
    objection = guards.objection_to_copying("Read.", new, shown, train)
    assert (copies in objection) if copies else objection is None
