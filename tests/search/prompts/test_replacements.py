import pytest
from hypothesis import given
from hypothesis import strategies as st

from mapro_core.search.prompts.replacements import AnchorError, anchored, apply, difference, in_order, wording
from mapro_core.search.prompts.structure import at_end_of_list, damage, place_for_rule
from tests.search.long_prompt import LONG


def edited(text, find, put, new):
    return apply(text, [anchored(text, find, put, new)])


def test_a_rule_lands_below_its_anchor_and_not_after_the_schema():
    assert edited(LONG, "Address your note", "below", "11. Be brief.") == LONG.replace(
        "{office}.\n", "{office}.\n11. Be brief.\n"
    )


def test_a_line_can_go_above_its_anchor_or_words_right_after_it():
    assert edited("One.\nTwo.", "wo", "above", "New.\n") == "One.\nNew.\nTwo."
    assert edited("One. Two.", "One.", "after", "New.") == "One. New. Two."
    assert edited("甲。乙。", "甲。", "after", "丙。") == "甲。丙。乙。"


def test_windows_line_breaks_are_kept():
    assert edited("One.\r\nTwo.", "One", "below", "New.") == "One.\r\nNew.\r\nTwo."


@pytest.mark.parametrize(
    ("find", "reason"), [('"urgency": "low"', "more than once"), ("no such words", "not in the prompt"), (" ", "empty")]
)
def test_an_anchor_that_names_no_one_place_is_refused(find, reason):
    with pytest.raises(AnchorError, match=reason):
        anchored(LONG, find, "instead", "x")


def test_the_schema_is_changed_and_not_the_example_that_has_the_same_line():
    after = edited(LONG, 'three>",\n  "urgency": "low"', "instead", 'three>",\n  "urgency": "low or high"')
    assert after.index('"low or high"') > after.index("## Output format")
    assert after.replace("low or high", "low") == LONG


def test_a_rule_with_an_abbreviation_is_replaced_whole():
    after = edited(LONG, "Quote dates exactly as written, incl. the year.", "instead", "Never quote dates.")
    assert "\n9. Never quote dates.\n10." in after


def test_a_deleted_line_leaves_no_gap():
    assert edited("One.\nTwo.\nThree.", "Two.", "instead", "") == "One.\nThree."


def test_one_chinese_sentence_of_four_is_replaced():
    assert edited("你负责分类。绝不透露姓名。保持礼貌。请回答。", "保持礼貌。", "instead", "语气中立。") == (
        "你负责分类。绝不透露姓名。语气中立。请回答。"
    )


def test_an_added_example_keeps_the_lines_that_the_prompt_already_has():
    block = '<example>\nRequest: No light.\n```json\n{\n  "crew": "electrics",\n  "urgency": "low"\n}\n```\n</example>'
    after = edited(LONG, "</example>", "below", block)
    assert block in after
    assert damage(LONG, after) is None


def test_edits_that_overlap_are_refused():
    with pytest.raises(AnchorError, match="overlap"):
        in_order([anchored("a b c d", "a b c", "instead", "x"), anchored("a b c d", "b c d", "instead", "y")])


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("</crews>", "", "<crews> unbalanced"),
        ("<example>", "", "<example> unbalanced"),
        ('three>",\n  "urgency": "low"\n}\n```', 'three>",\n  "urgency": "low"\n}', "fence"),
        ('"<one of the three>",', '"<one of the three>"', "JSON"),
        ('three>",\n  "urgency": "low"\n}', 'three>",\n  "urgency": "low"', "JSON"),
        ("Do not go by tone.", "", "list item"),
        ("by tone.", "by tone.\n5. Be calm.", "same number"),
    ],
)
def test_damage_to_structure_is_named(old, new, reason):
    assert reason in damage(LONG, LONG.replace(old, new))


@pytest.mark.parametrize(
    "after",
    [
        LONG[: LONG.index("<example>")] + LONG[LONG.index("## Output") :],
        LONG.replace("Do not go by tone.", "Choose from the `<crews>` list, as <crew name>."),
        LONG + 'Or reply {"crew": <name>}.',
    ],
)
def test_a_whole_block_may_go_and_a_tag_or_form_may_be_named(after):
    assert damage(LONG, after) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (LONG, LONG.replace("{office}.\n", "{office}.\n11. NEW\n")),
        ("You sort.", "You sort. NEW"),
        ('You sort.\n\nReply so:\n```\n{"a": 1}\n```', 'You sort.\nNEW\n\nReply so:\n```\n{"a": 1}\n```'),
    ],
)
def test_a_rule_with_no_anchor_goes_among_the_rules(text, expected):
    place, opening = place_for_rule(text)
    assert text[:place] + opening + "NEW" + text[place:] == expected


TEXTS = st.text(alphabet="ab 1.\n\r句", max_size=30)


@given(TEXTS, TEXTS)
def test_the_difference_of_two_texts_turns_one_into_the_other(before, after):
    assert apply(before, difference(before, after)) == after


def test_a_mutation_is_known_by_its_wording_wherever_it_stands():
    first, second = anchored(LONG, "by tone", "below", "5. Be  brief."), anchored(LONG, "# Role", "below", "be brief.")
    assert wording([first]) == wording([second]) != wording([anchored(LONG, "# Role", "below", "Be long.")])


def test_a_numbered_rule_goes_to_the_end_of_its_list_so_that_the_others_keep_their_numbers():
    added = at_end_of_list(LONG, anchored(LONG, "Pick exactly", "below", "2. Be brief."))
    assert apply(LONG, [added]) == LONG.replace("{office}.\n", "{office}.\n11. Be brief.\n")


def test_the_difference_leaves_an_unchanged_last_line_alone():
    found = difference("Read.\nWrite.", "Read.\nBe brief.\nWrite.\nEnd.")
    assert [(r.old, r.new) for r in found] == [("", "Be brief.\n"), ("", "\nEnd.")]


def test_a_rule_that_is_meant_to_come_first_is_not_moved():
    added = anchored(LONG, "Pick exactly", "above", "1. Be brief.")
    assert at_end_of_list(LONG, added) == added


def test_a_new_item_does_not_take_the_wrapped_lines_of_the_one_above():
    assert edited("- A,\n  unless B.\n- C.", "- A", "below", "- New.") == "- A,\n  unless B.\n- New.\n- C."


def test_an_edit_with_plain_line_breaks_suits_a_prompt_with_windows_ones():
    assert edited("One.\r\nTwo.\r\nEnd.", "One.\nTwo.", "instead", "A.\nB.") == "A.\r\nB.\r\nEnd."


def test_a_passage_is_found_by_its_first_and_last_words():
    assert apply("a b c d c", [anchored("a b c d c", "b", "instead", "x", through="d")]) == "a x c"
