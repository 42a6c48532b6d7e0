import json
import re
from dataclasses import replace

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from mapro_core.errors import InputError
from mapro_core.pipeline import edits, typed
from mapro_core.pipeline.checks import check_inputs, check_pipeline
from mapro_core.pipeline.formats.read import parse_pipeline
from mapro_core.pipeline.formats.write import export, source_of
from mapro_core.pipeline.graph import END, Agent, Pipeline, Route
from mapro_core.pipeline.tools import with_tool_nodes

DESK = """\
constants: {date: 2025-06-01}
agents:
  router: {prompt: Route., effort: none}
  billing: {prompt: "Settle by {date}.", tools: [lookup]}
  other: Answer.
edges:
  - {from: router, to: billing, when: [billing, no]}
  - {from: router, to: __end__, when: spam}
  - {from: router, to: other, when: otherwise}
tools:
  lookup:
    description: Finds an invoice.
    parameters: {type: object, properties: {number: {type: string, minLength: 1}}}
"""


def read(text):
    return parse_pipeline({"pasted": text}).pipeline


def conditions(text):
    return "; ".join(f"{route.source}>{route.target} {route.text}" for route in read(text).routes)


def test_conditions_tools_constants_and_effort_are_read_and_written():
    pipeline = read(DESK)
    assert conditions(DESK) == "router>billing billing; router>billing no; router>__end__ spam; router>other otherwise"
    assert pipeline.edges == (("router", "billing"), ("router", "other"))
    assert (pipeline.output, pipeline.outputs) == ("", ("router", "billing", "other"))
    assert (pipeline.agent("router").effort, pipeline.constants) == ("none", {"date": "2025-06-01"})
    assert pipeline.tool("lookup").parameters["properties"]["number"]["minLength"] == 1
    back = parse_pipeline(source_of(pipeline).files).pipeline
    assert replace(back, routes=pipeline.routes) == pipeline
    assert set(back.routes) == set(pipeline.routes)


def test_a_field_is_compared_with_the_text_of_a_json_value():
    edges = [{"from": "a", "to": "b", "when": {"field": "urgent", "is": [True, 3, "x"]}}]
    text = json.dumps({"agents": {"a": "A.", "b": "B."}, "edges": edges})
    assert conditions(text) == "a>b urgent = true; a>b urgent = 3; a>b urgent = x"


def test_the_search_sees_a_tool_as_a_node_that_hands_off_to_its_agents():
    seen = with_tool_nodes(read(DESK))
    assert (seen.prompts["tool:lookup"], seen.children("tool:lookup")) == ("Finds an invoice.", ("billing",))
    assert (seen.outputs, with_tool_nodes(seen)) == (read(DESK).outputs, seen)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[lookup]", "[look_up]", "'billing' has the tool 'look_up'.*Did you mean 'lookup'"),
        ("to: __end__, ", "", "Edge 2 has a condition on no hand-off"),
        ("to: other", "to: others", "'others', which is not an agent"),
        ("when: spam", "when: ", "label is missing in the condition of edge 2"),
        ("when: spam", "if: spam", "Unknown key 'if' in edge 2"),
        ("when: spam", "when: {field: desk}", "Edge 2 has half a condition"),
        ("when: spam", "when: {field: desk, is: spam}", "'router' are labels, and others name a field"),
        ("edges:", "edges:\n  - [router, other]", "both with a condition and with none"),
        ("effort: none", "effort: max", "'effort' of agent 'router'.*'medium' or 'high'"),
        ("  lookup:", "  look up:", "cannot be a tool's name"),
        ("description:", "command:", "Unknown key 'command' in tool 'lookup'"),
        ("type: object, ", "", "not the JSON schema of an object"),
        ("{number: {type: string, minLength: 1}}", "[number]", "not the JSON schema of an object"),
        ("{number: {type: string, minLength: 1}}", "null", "not the JSON schema of an object"),
        ("{date: 2025-06-01}", "{input: x}", "constant 'input'"),
        ("Route.,", "Route., prompt_file: r.md,", "both a prompt and a prompt_file"),
        ("other: Answer.", 'other: "Answer.', "Line 5 opens a quote that is never closed"),
        ("prompt: Route.", 'prompt: "Route.', "Line 3 opens a quote that is never closed"),
        ("when: spam}", "when: spam", "Line 8 opens a bracket"),
    ],
)
def test_a_mistake_gets_one_message_that_names_its_place(old, new, message):
    with pytest.raises(InputError, match=message):
        read(DESK.replace(old, new))


def test_a_condition_needs_its_hand_off_and_otherwise_needs_another():
    pipeline = Pipeline("p", (Agent("a", "A."), Agent("b", "B.")), (), "", routes=(Route("a", "b", "otherwise"),))
    with pytest.raises(InputError, match="on no hand-off"):
        check_pipeline(pipeline)
    with pytest.raises(InputError, match="only condition"):
        check_inputs(replace(pipeline, edges=(("a", "b"),)), ["q"])


ARROWS = {
    'a -->|Yes| b\na -- "not yet" --> c\na --> log': "a>b Yes; a>c not yet",
    "a -. &nbsp;done&nbsp; .-> __end__\na == redo ==> a": "a>__end__ done; a>a redo",
    "a{Ok?} -->|yes| b\na --> c": "a>b yes; a>c otherwise",
    "a -.->|go| b\na -.-> c\na -.-> d": "a>b go; a>c c; a>d d",
    'a -->|desk == bill| b\na -->|"desk = tech"| c\na -->|Else| d': "a>b desk = bill; a>c desk = tech; a>d otherwise",
    "a -->|1| s\\3a__start__ --> b\na -->|0| c": "a>b 1; a>c 0",
    "a -->|draft| b": "",
    "a -->|draft| b & c": "",
    "a -->|error| b\na --> c": "",
    "a -->|score > 7| b\na -->|else| c": "",
    "a -->|yes| b\na -->|all that the reader wrote down| c": "",
}


@pytest.mark.parametrize("body", ARROWS)
def test_labels_become_conditions_where_they_spell_out_a_choice(body):
    assert conditions(f"graph TD\n{body}") == ARROWS[body]


def test_dot_labels_become_conditions_and_the_last_agent_that_ran_is_scored():
    text = 'digraph { a -> b [label=" pass"]; a -> c [label=<<b>fail</b>>] }'
    assert (conditions(text), read(text).output) == ("a>b pass; a>c fail", "")


labels = st.sampled_from(["yes", "No", "two words", "default", "a/b?", 'say "é"|', "otherwise"])


@settings(max_examples=20)
@given(st.lists(st.tuples(st.sampled_from(["a", "b", END]), labels), min_size=1, max_size=3), st.booleans())
def test_conditions_come_back_from_every_format(choices, by_field):
    routes = {Route("a", to, label, "f" if by_field and label != "otherwise" else None) for to, label in choices}
    assume(not all(route.otherwise for route in routes))
    edges = tuple({route.edge for route in routes if route.target != END})
    source = source_of(Pipeline("p", (Agent("a", "A."), Agent("b", "B.")), edges, "", routes=tuple(routes)))
    for form in ("pipeline", "mermaid", "dot"):
        assert set(parse_pipeline(export(source, {}, form)).pipeline.routes) == routes


def test_dot_holds_no_control_character_and_gives_each_back():
    prompt = "a\x1b[31m\0\r\t\x9b &#27; b"
    [text] = export(source_of(Pipeline("p", (Agent("a", prompt),), (), "a")), {}, "dot").values()
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", text)
    assert read(text).prompts == {"a": prompt}


@pytest.mark.parametrize(
    ("text", "cases"),
    [
        (" billing,refund ", ["billing", "refund"]),
        ('desk == "a", b, Otherwise', ["desk = a", "desk = b", "otherwise"]),
        ('"yes, please", no', ["yes, please", "no"]),
        ("", []),
    ],
)
def test_a_typed_condition_is_read_and_shown_again(text, cases):
    routes = typed.condition(("a", "b"), text)
    assert [route.text for route in routes] == cases
    assert typed.condition(("a", "b"), typed.condition_text(routes)) == routes


def test_a_comparison_is_refused_and_not_taken_for_a_label():
    with pytest.raises(InputError, match="is a comparison"):
        typed.condition(("a", "b"), "score >= 7")


def test_conditions_follow_a_rename_and_go_with_their_hand_off():
    pipeline = edits.change_agent(read(DESK), "router", Agent("desk", "Route."))
    assert {route.source for route in pipeline.routes} == {"desk"}
    assert [route.text for route in edits.remove_agent(pipeline, "billing").routes] == ["spam", "otherwise"]
    alone = edits.remove_agent(pipeline, "desk")
    assert (alone.routes, alone.output) == ((), "other")
