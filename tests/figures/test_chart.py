import re

from hypothesis import example, given
from hypothesis import strategies as st

from mapro_core.figures.chart import MOST_TICKS, Axis, Callout, Chart, Point, Series, axis_over
from mapro_core.figures.table import row_opener, text_table

MARKUP = '"><img src=x>'


@given(st.lists(st.integers(-(10**6), 10**6), min_size=1), st.sampled_from([1e-7, 1e-3, 1, 1000]))
@example([10**6], 1000)
def test_an_axis_holds_its_values_and_has_a_few_distinct_labels(numbers, unit):
    values = [number * unit for number in numbers]
    axis = axis_over("", values)
    assert all(0 <= axis.percent(value) <= 100 for value in (*values, *axis.ticks))
    assert 2 <= len(set(axis.ticks.values())) == len(axis.ticks) <= MOST_TICKS


def test_an_axis_of_counts_has_whole_ticks():
    assert list(axis_over("", [0, 2], least_step=1).ticks.values()) == ["0", "1", "2"]


def test_a_point_and_its_interval_stand_where_the_axes_put_them():
    series = Series("s", "red", "circle", [Point(2, 30, "", (20, 50))])
    html = Chart(Axis("", 0, 8, {}), Axis("", 10, 110, {}), [series], 100).html
    assert "left:25.0%;bottom:20.0%" in html
    assert re.findall(r'class="interval" points="([^"]*)"', html) == ["25.0,90.00 25.0,60.00"]


def test_every_text_of_a_chart_or_a_table_stays_text():
    axis = Axis(MARKUP, 0, 1, {0: MARKUP})
    series = Series(MARKUP, "red", "circle", [Point(0, 0, MARKUP, label=MARKUP, opens=MARKUP)])
    chart = Chart(axis, axis, [series], 100, [Callout(0, 0, 1, MARKUP, MARKUP)], {0: MARKUP})
    for html, texts in ((chart.html, 11), (text_table([MARKUP], [[MARKUP]]), 2), (row_opener(MARKUP, MARKUP), 2)):
        assert "<img" not in html
        assert html.count("&quot;&gt;&lt;img") == texts
