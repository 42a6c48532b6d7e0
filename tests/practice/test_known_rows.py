from hypothesis import given
from hypothesis import strategies as st

from mapro_core.data.rows import make_row
from mapro_core.practice.known_rows import KnownRows

TEXTS = st.text("ab \n", min_size=1, max_size=12).filter(str.strip)


@given(st.lists(TEXTS, min_size=1, max_size=8), TEXTS, TEXTS)
def test_the_longest_row_in_a_text_is_found_whatever_stands_around_it(texts, before, after):
    known = KnownRows(make_row({"input": text}, "label") for text in texts)
    for text in (before, before + texts[0] + after):
        assert known.find(text) == next((row for row in known.rows if row.text in text), None)
