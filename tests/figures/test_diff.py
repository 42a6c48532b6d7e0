import html
import re

from hypothesis import given
from hypothesis import strategies as st

from mapro_core.figures.diff import change_in_place, changes_as_text, word_diff

TEXTS = st.lists(st.sampled_from(["a", "b", "<ins>", "</del>", "&amp;", " ", " ", "\n"]), max_size=40).map("".join)


def without(tag, diff):
    return html.unescape(re.sub(r"<[^>]*>", "", re.sub(rf"<{tag} .*?</{tag}>", "", diff, flags=re.DOTALL)))


def marked(tag, diff):
    return re.findall(rf"<{tag} [^>]*>(.*?)</{tag}>", diff)


@given(TEXTS, TEXTS)
def test_a_diff_holds_the_words_of_both_texts_as_text(before, after):
    diff = word_diff(before, after)
    assert without("ins", diff).split() == before.split()
    assert without("del", diff).split() == after.split()


def test_a_word_shared_by_chance_does_not_split_a_change():
    diff = word_diff("Be fair. Retell the plot.", "Be fair. Give the verdict.")
    assert (marked("del", diff), marked("ins", diff)) == (["Retell the plot."], ["Give the verdict."])


def test_context_keeps_the_change_and_its_neighbours_in_a_long_prompt():
    words = [f"w{n}" for n in range(2000)]
    diff = word_diff(" ".join(words), " ".join([*words[:900], "new", *words[900:]]), context=2)
    assert without("del", diff).split() == ["…", "w898", "w899", "new", "w900", "w901", "…"]


def test_a_sentence_that_stays_is_unmarked_even_if_its_words_recur():
    kept = "Give your view of the film in one sentence."
    diff = word_diff(f"You weigh a film review and a reader's notes on it. {kept}", f"{kept} Give your answer first.")
    assert marked("ins", diff) == ["Give your answer first."]


def long_prompt(*rules):
    filler = "\n".join(f"Line {n} of the background." for n in range(200))
    listed = "\n".join(f"{n}. {rule}" for n, rule in enumerate(rules, 1))
    return f"# Role\n{filler}\n\n## Rules <b>\n\n{listed}\n\n## Output\n{filler}"


def test_a_change_in_a_long_prompt_is_shown_under_its_heading_without_the_renumbering():
    before = long_prompt("Be fair.", "Be brief.", "Be kind.", "Be quick.")
    after = long_prompt("Be fair.", "Be brief.", "Ask first.\n   Then act.", "Be kind.", "Be quick.")
    shown = change_in_place(before, after)
    assert without("del", shown) == "## Rules <b> …\n2. Be brief.\n3. Ask first.\n   Then act.\n4. Be kind."
    assert (marked("del", shown), marked("ins", shown.replace("\n", "|"))) == ([], ["3. Ask first.|   Then act."])
    assert changes_as_text(before, after) == "+ Ask first.\n   Then act."


def test_a_change_of_only_a_list_number_is_still_shown():
    assert marked("ins", change_in_place("1. Be fair.", "2. Be fair.")) == ["2."]


def test_a_change_in_text_with_no_spaces_does_not_mark_the_whole_paragraph():
    shown = change_in_place("请阅读工单。" * 40, "请阅读工单。" * 40 + "退款交给财务。")
    assert (marked("del", shown), marked("ins", shown)) == ([], ["退款交给财务。"])
