import pytest

from mapro_core.wording import counted, dollars_text


def test_only_one_is_singular():
    assert [counted(number, "row") for number in (0, 1, 1200)] == ["0 rows", "1 row", "1,200 rows"]


@pytest.mark.parametrize(
    ("dollars", "text"),
    [(0, "$0.00"), (1234.5, "$1,234.50"), (0.0999, "$0.10"), (0.0421, "$0.042"), (0.0000417, "$0.000042")],
)
def test_a_small_cost_keeps_two_digits(dollars, text):
    assert dollars_text(dollars) == text
