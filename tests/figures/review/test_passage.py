from hypothesis import given
from hypothesis import strategies as st

from mapro_core.figures.review.passage import Passage, passage

PROMPTS = st.lists(st.sampled_from(["a", "b c", "", "## d"]), max_size=6).flatmap(
    lambda lines: st.sampled_from(["\n".join(lines), "\r\n".join(lines)])
)


def test_only_the_changed_lines_are_edited():
    proposed = "# Role\nRead.\nBe brief.\n\n# Output\nJSON."
    found = passage("# Role\nRead.\n\n# Output\nJSON.", proposed, proposed)
    assert found == Passage("# Role\nRead.\n", "Be brief.", "\n\n# Output\nJSON.")


def test_typed_lines_end_as_the_prompts_own_do():
    assert passage("a\r\nc", "a\r\nb\r\nc", "a\r\nb\r\nc").replaced("x\ny") == "a\r\nx\r\ny\r\nc"


@given(PROMPTS, PROMPTS, PROMPTS)
def test_a_form_that_is_sent_unchanged_gives_back_the_same_prompt(parent, proposed, version):
    for text in (proposed, version):
        found = passage(parent, proposed, text)
        assert found.replaced(found.text.replace("\r\n", "\n")) == text


@given(PROMPTS, PROMPTS, st.text("xy\n", max_size=5))
def test_an_edit_opens_again_as_it_was_typed(parent, proposed, typed):
    edited = passage(parent, proposed, proposed).replaced(typed)
    assert passage(parent, proposed, edited).text.replace("\r\n", "\n") == typed
