from mapro_core.data.export.json_lines import as_json_lines
from mapro_core.data.rows import ChatTurn, make_row
from tests.data.reading import rows_of

EARLIER = (ChatTurn("user", "Hi"), ChatTurn("assistant", "Yes?"))


def test_written_rows_read_back_the_same():
    for rows in (
        [make_row({"input": "a\u2028b"}, ["x", "y"]), make_row({"input": "b"}, {"date": None}, EARLIER)],
        [make_row({"No. of items": "2", "answer": "b", "Frage": ""}, "1,125", decimal_comma=True)],
        [make_row({"question": "a", "plan": "gold"}, None, EARLIER, conversation=name) for name in "12"],
        [make_row({"input": "Which?", "choices": "A. oak\nB. pear"}, "B")],
    ):
        assert rows_of(as_json_lines(rows)) == tuple(rows)
