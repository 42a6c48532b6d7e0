import re
from dataclasses import replace
from html import escape

from hypothesis import given
from hypothesis import strategies as st

from mapro_core.data.rows import ChatTurn, make_row
from mapro_core.execution.rollout import Rollout, ToolUse, Turn
from mapro_core.figures.rollout import rollout_html
from mapro_core.pipeline.graph import Route
from tests.figures.rounds import PIPELINE

ROUTED = replace(PIPELINE, routes=(Route("a", "b", "billing"),))


def shown(*turns, row=None, **verdict):
    return rollout_html(ROUTED, {"": Rollout("r", turns, "", **({"score": 1} | verdict))}, row)


def test_a_conversation_is_a_chat_whose_earliest_turns_are_folded():
    earlier = [ChatTurn(("user", "assistant")[n % 2], f"turn {n}") for n in range(8)]
    folded, rest = shown(row=make_row({"input": "the last"}, "yes", earlier)).split("</details>")
    assert re.findall(r"turn \d", folded) == ["turn 0", "turn 1", "turn 2"]
    assert re.findall(r'said (\w+)"', rest) == ["assistant", "user"] * 3
    assert "the last" in rest and "Right answer:</b> yes" in rest


def test_the_path_tool_calls_thinking_and_the_answer_read_are_shown():
    lookup = ToolUse("lookup", '{"number": 7}', "No such invoice", failed=True)
    first = Turn("a", "in", "billing", chose="billing")
    html = shown(first, Turn("b", "in", "So: paid", thinking="Hm.", tool_uses=(lookup,)), answer="paid")
    for words in ("a → b", "route: billing", "lookup", "No such invoice", "failed", "Answer read:</b> paid"):
        assert words in html
    assert "<details><summary>Its thinking</summary><p>Hm." in html


def test_an_unscored_row_says_why_and_what_to_do():
    html = shown(score=None, error="It thought for 900 tokens.", cause="thinking")
    assert all(words in html for words in ("unscored", "It thought for 900 tokens.", "Lower the thinking effort"))
    assert "fails" not in html


def test_turns_of_a_loop_keep_their_order_beside_a_rollout_that_ended_sooner():
    turns = tuple(Turn(name, "in", f"say{n}") for n, name in enumerate("abab"))
    html = rollout_html(PIPELINE, {"Before": Rollout("r", turns, "", 0), "After": Rollout("r", turns[:1], "", 1)})
    assert re.findall(r"say\d", html) == ["say0", "say1", "say2", "say3"]
    assert (html.count("the same"), html.count("did not run")) == (1, 3)


@given(st.text(max_size=10).map("<x {}>".format))
def test_all_text_stays_text(text):
    turn = Turn(text, text, text, "refused", text, text, tool_uses=(ToolUse(text, text, text),), chose=text)
    row = make_row({"input": text, text: text}, text, [ChatTurn("user", text)], place=text)
    html = shown(turn, row=row, feedback=text, answer=text, parts={text: 1}) + shown(score=None, error=text)
    assert "<x" not in html and escape(text) in html
