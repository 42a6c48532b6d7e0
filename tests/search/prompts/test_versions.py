from hypothesis import given
from hypothesis import strategies as st

from mapro_core.search.prompts.replacements import Replacement, anchored, apply
from mapro_core.search.prompts.versions import Versions

START = "Rules:\n1. Be fair.\n2. Be quick.\n\nReply in one word."


def versions_with(*mutations, renumber=True):
    """Each mutation is (those it has seen, find, put, text), and they are numbered from 1."""
    versions = Versions(START)
    for number, (seen, *edit) in enumerate(mutations, 1):
        versions.add(number, seen, [anchored(versions.text(seen), *edit)], renumber)
    return versions


def test_mutations_at_one_anchor_combine_in_order_and_are_numbered_on():
    versions = versions_with(
        ((), "quick", "below", "3. A."), ((), "quick", "below", "4. B."), ((), "quick", "below", "3. C.")
    )
    assert "2. Be quick.\n3. A.\n4. B.\n5. C.\n\n" in versions.text({1, 2, 3})
    assert "2. Be quick.\n3. B.\n4. C.\n\n" in versions.text({2, 3})
    assert versions.text(()) == START


def test_words_added_to_a_line_stay_on_it_whatever_was_added_below():
    versions = versions_with(
        ((), "quick", "below", "3. A."), ((), "quick.", "after", "Very."), ((), "quick", "below", "3. B.")
    )
    assert "2. Be quick. Very.\n3. A.\n4. B.\n\n" in versions.text({1, 2, 3})


def test_a_mutation_that_was_only_anchored_on_another_outlives_it():
    versions = versions_with(((), "quick", "below", "3. A."), ((1,), "3. A.", "below", "4. B."))
    assert versions.combined([2]) == (2,)
    assert "2. Be quick.\n3. B.\n\n" in versions.text({2})


def test_a_mutation_that_changes_anothers_text_goes_with_it():
    versions = versions_with(
        ((), "quick", "below", "3. Say red or blue."),
        ((1,), "red", "instead", "green"),
        ((1, 2), "or blue", "after", "!"),
        ((1, 2, 3), "fair", "instead", "just"),
    )
    assert versions.combined([2, 3, 4]) == (4,)
    assert versions.text({4}) == START.replace("fair", "just")


def test_of_two_mutations_that_change_the_same_words_the_older_stays():
    versions = versions_with(
        ((), "Be fair", "instead", "Judge"), ((), "fair", "instead", "kind"), ((), "Be f", "after", "-")
    )
    assert versions.combined([1, 2, 3]) == (1,)
    assert versions.combined([2]) == (2,)


def test_what_was_added_and_deleted_again_is_not_in_force_but_what_was_reworded_is():
    added = ((), "one word.", "below", "Think first.")
    assert versions_with(added, ((1,), "\nThink first.", "instead", "")).in_force({1, 2}) == ()
    assert versions_with(added, ((1,), "Think first.", "instead", "Ponder!")).in_force({1, 2}) == (1, 2)
    assert versions_with(added, ((1,), " first", "instead", "")).in_force({1, 2}) == (1, 2)
    assert versions_with(((), "1. Be fair.", "instead", "")).in_force({1}) == (1,)


@given(st.data())
def test_every_version_is_what_its_replacement_gave_whatever_is_added_later(data):
    versions, texts = Versions(START), {(): START}
    for number in range(1, 7):
        seen = data.draw(st.sampled_from(sorted(texts)))
        text = texts[seen]
        start = data.draw(st.integers(0, len(text)))
        old = text[start : start + data.draw(st.integers(0, 8))]
        replacement = Replacement(start, old, data.draw(st.sampled_from(["", f"<{number}>"])))
        versions.add(number, seen, [replacement], renumber=False)
        texts[*seen, number] = apply(text, [replacement])
    for held, text in texts.items():
        assert versions.text(held) == text
        assert versions.combined(held) == held
