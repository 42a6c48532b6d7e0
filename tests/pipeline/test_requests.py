import pytest
from hypothesis import given
from hypothesis import strategies as st

from mapro_core.errors import InputError
from mapro_core.pipeline.checks import check_inputs, wanted_columns
from mapro_core.pipeline.graph import Agent, Pipeline
from mapro_core.pipeline.requests import turn_text
from mapro_core.pipeline.template import fill, passages, placeholder_name, placeholders, protected, protecting


def chain(second, first=Agent("reader", "Read.")):  # noqa: B008
    return Pipeline("p", (first, second), ((first.name, second.name),), second.name)


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("{x} and {{x}}", "1 and 1"),
        (r"\{x} and \{{x}}", "{x} and {{x}}"),
        ('{"a": {"b": 1}} {} {0} { x } \\frac{1}{2}', '{"a": {"b": 1}} {} {0} { x } \\frac{1}{2}'),
        ('{"a": {x}}', '{"a": 1}'),
        ("<keep>Say {x}.</keep>", "Say 1."),
    ],
)
def test_only_a_bare_name_in_braces_is_filled(text, sent):
    assert fill(text, {"x": "1"}) == sent


@given(st.lists(st.sampled_from(["{a}", "{b}", "\\", "<keep>", "\\1", "x"])).map("".join))
def test_filled_in_text_is_never_scanned_again(value):
    assert fill("{a}|{b}", {"a": value, "b": value}) == f"{value}|{value}"


@given(st.text(min_size=1))
def test_any_column_or_agent_has_a_placeholder(name):
    assert placeholders("{" + placeholder_name(name) + "}") == {placeholder_name(name)}


def test_a_placeholder_may_be_in_any_script():
    assert fill("{प्रश्न} {cafe\u0301}", {"प्रश्न": "1", "caf\u00e9": "2"}) == "1 2"


def test_chosen_sentences_are_protected_and_the_text_sent_stays_the_same():
    text = "Read it. <keep>Never guess</keep>, ever.\nBe brief!"
    assert passages(text) == ["Read it.", "Never guess", ", ever.", "Be brief!"]
    assert protecting(text, ["Be brief!"]) == "Read it. Never guess, ever.\n<keep>Be brief!</keep>"


def test_protected_text_is_what_stands_between_the_tags():
    assert protected("a <keep>b\nc</keep> d <keep>e</keep>") == ("b\nc", "e")


def test_the_default_input_is_the_row_then_each_parent_under_its_name():
    pipeline = chain(Agent("critic", "Judge."))
    assert turn_text(pipeline, "critic", "Judge.", {"q": "Why?"}, {"reader": "So."}) == (
        "Judge.",
        "Why?\n\nreader:\nSo.",
    )
    assert turn_text(pipeline, "reader", "Read.", {"a": "1", "b": "2"}, {}).user == "a: 1\nb: 2"


def test_a_written_input_gets_nothing_added():
    pipeline = chain(Agent("critic", "x", input="{Review_text}/{reader}/{input}"))
    assert turn_text(pipeline, "critic", "On {reader}", {"Review text": "R"}, {"reader": "S"}) == ("On S", "R/S/R")
    assert turn_text(pipeline, "critic", "x", {"Review text": "R"}, {}).user == "R//R"


def test_an_agent_with_no_prompt_passes_on_what_it_got_and_the_row_is_sent_once():
    assert turn_text(chain(Agent("exit", "")), "exit", "", {"q": "Q"}, {"reader": "A"}).user == "A"
    pipeline = chain(Agent("critic", "x"), Agent("start", ""))
    assert turn_text(pipeline, "start", "", {"q": "Q"}, {}).user == "Q"
    assert turn_text(pipeline, "critic", "x", {"q": "Q"}, {"start": "Q"}).user == "Q"


@pytest.mark.parametrize(
    ("agent", "columns", "message"),
    [
        (Agent("critic", "{answer}"), ["q"], r"\{answer\} in the prompt of agent 'critic' names no input.*\{q\}"),
        (Agent("critic", "x", candidates=("{z}",)), ["q"], "in candidate 1"),
        (Agent("critic", "x", input="{critic}"), ["q"], "not its parent"),
        (Agent("critic", "{reader}"), ["reader"], "more than one"),
    ],
)
def test_a_placeholder_must_name_one_column_or_parent(agent, columns, message):
    with pytest.raises(InputError, match=message):
        check_inputs(chain(agent), columns)


def test_a_pipeline_with_no_prompt_at_all_cannot_run():
    with pytest.raises(InputError, match="No agent has a prompt"):
        check_inputs(chain(Agent("b", ""), Agent("a", "")), ["q"])


def test_the_wanted_columns_leave_out_parents():
    assert wanted_columns(chain(Agent("critic", "{topic}", input="{reader} {q}"))) == ("q", "topic")


def test_spaces_inside_double_braces_do_not_matter():
    values = {"topic": "1", "vars_topic": "2"}
    assert fill("{{ topic }} {{topic }} {{ vars.topic }} \\{{ topic }}", values) == "1 1 2 {{ topic }}"
    assert fill('{{ "a": 1 }} {{ 1 | 2 }}', values) == '{{ "a": 1 }} {{ 1 | 2 }}'


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("Topic: {{ subject }}", r"\{subject\} in the input.*names no input column"),
        ("Topic: {{ topic | upper }}", "filters are not run"),
        ("Topic: $topic, { topic }", "row reaches no agent.*'a'"),
        ("On {date}.", "row reaches no agent"),
    ],
)
def test_an_input_that_would_not_carry_the_row_is_refused(template, message):
    pipeline = Pipeline("p", (Agent("a", "Sort it.", template),), (), "a", constants={"date": "today"})
    with pytest.raises(InputError, match=message):
        check_inputs(pipeline, ["topic"])


def test_the_row_may_reach_an_agent_through_one_with_no_prompt():
    check_inputs(chain(Agent("b", "Sort it.", "{start}"), Agent("start", "")), ["q"])
    with pytest.raises(InputError, match="reaches no agent"):
        check_inputs(chain(Agent("b", "Sort it.", "{start}"), Agent("start", "", "Hello.")), ["q"])


def test_a_choice_in_double_braces_is_text():
    pipeline = chain(Agent("critic", "Answer {{yes|no}}."))
    check_inputs(pipeline, ["q"])
    assert turn_text(pipeline, "critic", pipeline.prompts["critic"], {"q": "Q"}, {}).system == "Answer {{yes|no}}."


def test_a_constant_is_filled_and_wants_no_column():
    pipeline = Pipeline("p", (Agent("a", "It is {date}."),), (), "a", constants={"date": "Monday"})
    assert wanted_columns(pipeline) == ()
    assert turn_text(pipeline, "a", "It is {date}.", {"q": "Q"}, {}).system == "It is Monday."
    with pytest.raises(InputError, match="more than one"):
        check_inputs(pipeline, ["date"])
