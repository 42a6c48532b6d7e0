from mapro_core.data.rows import make_row
from mapro_core.search.mutations.examples import mixed


def rows_with(*answers):
    return {str(place): make_row({"input": f"Review {place}"}, answer) for place, answer in enumerate(answers)}


def test_the_nearest_rows_do_not_crowd_out_another_answer():
    rows = rows_with("no", "No", "no", "yes", "yes")
    assert mixed(list(rows), rows) == ["0", "3", "1", "4", "2"]


def test_free_answers_and_rows_without_one_keep_their_order():
    for rows in (rows_with("a cat", "a dog", "a hen"), rows_with(None, None, None)):
        assert mixed(list(rows), rows) == ["0", "1", "2"]
