import contextlib
import json
import re

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mapro_core.errors import InputError
from mapro_core.pipeline.formats.read import parse_pipeline


def read(text):
    return parse_pipeline({"pasted": text})


def drawn(text):
    """Hand-offs as "a>b", then agents that have none."""
    pipeline = read(text).pipeline
    joined = {name for edge in pipeline.edges for name in edge}
    return " ".join([*sorted(f"{a}>{b}" for a, b in pipeline.edges), *sorted(set(pipeline.names) - joined)])


MERMAID = {
    "a-->b;b --> c": "a>b b>c",
    "a & b --> c & d --> e": "a>c a>d b>c b>d c>e d>e",
    "a -- yes --> b -. maybe so .-> c == no ==> d": "a>b b>c c>d",
    "a--yes-->b\nb-.x.->c": "a>b b>c",
    'a -->|x --> y| b ---->|"p|q"| c -..-> d ===> e': "a>b b>c c>d d>e",
    'a -- "x --> y" --> b -- re-try, twice --> a': "a>b b>a",
    "a --- b -.- c --o d --x e": "a>b b>c c>d d>e",
    "a <--> b ~~~ c": "a>b b>a c",
    'a["x ] --> y"] --> b(("q)")) --> c{{z}} --> d[(db)] --> e>flag] --> f[/in/]': "a>b b>c c>d d>e e>f",
    "a([s]) --> b[[t]] --> c(((u))) --> d{v?} --> e[f(x); it's 100%]": "a>b b>c c>d d>e",
    'a@{ shape: rect, label: "x}" } e1@--> b:::hot\ne1@{ animate: true }': "a>b",
    "web-search --> v1.2 --> Q&A --> 检索": "Q&A>检索 v1.2>Q&A web-search>v1.2",
    "ending --> End --> styles --> classify --> subgraphs": "End>styles classify>subgraphs ending>End styles>classify",
    "%% x --> y\na --> b %% why\nstyle a fill:#f9f;stroke:#333\nclass a,b k; b --> c": "a>b b>c",
    'a --> b\nclick a "https://x.test/;" _blank\nlinkStyle 0 stroke:red\nclassDef k fill:#fff;': "a>b",
    'subgraph s [The box]\ndirection LR\nsubgraph "In here"\na --> b\nend\nend\nb --> c': "a>b b>c",
    "subgraph s\na --> b\nend\nc --> s": "a>b c>s",
    "accTitle: Mine\naccDescr {\n two\n lines }\na": "a",
    'a["two\nlines"] --> b': "a>b",
    "a [Spaced] --> b (out)": "a>b",
    "a -->\n  b\n  --> c\nx--> a": "a>b b>c x>a",
    r"__start__ --> p --> s\3a__start__ --> s\3ac\20d --> s\3a__end__ --> p --> __end__": "p>s:c d s:c d>p",
}
DOT = {
    "a -> b -> c; d": "a>b b>c d",
    "{a b} -> {c; d} -> e": "a>c a>d b>c b>d c>e d>e",
    "a, b -> c": "a>c b>c",
    '"x y":out:n -> "q\\"r":in': 'x y>q"r',
    'subgraph cluster_0 { label="a -> z"; a -> b } b -> subgraph { c }': "a>b b>c",
    "/* a -> z */ a -> b // b -> z\n# c -> z\n": "a>b",
    "NODE [shape=box] Edge [color=red]; graph [x=1][y=-.5]; rankdir=LR nodes -> edges": "nodes>edges",
    "a [label=<<b>x -> y</b><br/>>] 1 -> 2.5".replace("x -> y", "x -&gt; y"): "1>2.5 a",
    'a [timeout=900s, llm.model=big-one, final] "a" -> "b" + "c"': "a>bc",
    "a -> b [dir=back] c -> d [dir=both] {edge [style=invis] e -> f} f -> g": "b>a c>d d>c f>g e",
    "subgraph s { a } subgraph s { b } c -> subgraph s { d }": "c>a c>b c>d",
    "subgraph s { a } subgraph t { subgraph s { b } -> c }": "b>c a",
    "{rank=same; a; b} a->b": "a>b",
}


@pytest.mark.parametrize("body", MERMAID)
def test_mermaid_syntax(body):
    assert drawn(f"flowchart TD\n{body}") == MERMAID[body]


@pytest.mark.parametrize("body", DOT)
def test_dot_syntax(body):
    assert drawn(f"// Mine\nstrict digraph G {{ {body} }}") == DOT[body]


@pytest.mark.parametrize(
    "text",
    [
        "graph LR; a-->b",
        "graph\r\n\r\n\ta --> b\r\n",
        "---\ntitle: T\n---\n%%{init: {'x':\n 1}}%%\n%% c\nFlowchart td\na --> b",
        "# Notes\n```mermaid\npie\n```\nText.\n```mermaid\ngraph TD\na --> b\n```\nMore --> text",
        "graph TD { a -- b }",
        "digraph{a->b}",
        '{"nodes": [{"name": "a"}, {"name": "b"}], "links": [{"source": 0, "target": 1}]}',
        '{"nodes": ["a", "b"], "edges": [["a", "b"]]}',
        '{"graph": {"nodes": {"a": {}, "b": {}}, "edges": [{"from": "a", "to": "b"}]}}',
        '{"elements": {"nodes": [{"data": {"id": "a"}}, {"data": {"id": "b"}}],'
        ' "edges": [{"data": {"source": "a", "target": "b"}}]}}',
    ],
)
def test_pasted_text_is_recognised(text):
    assert drawn(text) == "a>b"


def test_an_id_is_the_same_with_a_decimal_point():
    assert drawn('{"nodes": [{"id": 1.0}, {"id": 2}], "links": [{"source": 1, "target": 2.0}]}') == "1>2"


def test_labels_and_prompts_are_kept():
    chart = read('graph TD\na["Say #quot;hi#quot;<br/>now"] --> b([Plan (v2)]) --> c@{ label: "C" }').pipeline
    assert [agent.label for agent in chart.agents] == ['Say "hi" now', "Plan (v2)", "C"]
    graph = read('digraph { a; node [prompt="Base."] b; c [prompt="One\\n\\"two\\""] a -> b -> c }').pipeline
    assert graph.prompts == {"a": "", "b": "Base.", "c": 'One\n"two"'}


def test_what_langgraph_draws_comes_back_with_its_names_entry_and_exit():
    from langgraph.graph import END, START, StateGraph

    builder = StateGraph(dict)
    for name in ("use tools", "计划"):
        builder.add_node(name, lambda state: state)
    builder.add_edge(START, "计划")
    builder.add_conditional_edges("计划", lambda state: "go on", {"go on": "use tools", "stop": END})
    builder.add_edge("use tools", "计划")
    graph = builder.compile().get_graph()
    for text in (graph.draw_mermaid(), json.dumps(graph.to_json())):
        source = read(text)
        assert (source.pipeline.order, source.pipeline.output) == (("计划", "use tools"), "计划")
        assert source.pipeline.loop_edges == (("use tools", "计划"),)
        routes = {(route.target, route.value) for route in source.pipeline.routes}
        if text.startswith("{"):
            assert "runs every branch" in " ".join(source.notes)
        else:
            assert routes == {("use tools", "go on"), ("__end__", "stop")}


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=1, max_size=12))
def test_what_networkx_writes_comes_back(edges):
    graph = nx.MultiDiGraph(edges)
    nx.set_node_attributes(graph, "Be <brief>.", "prompt")
    for text in ("\n".join(nx.generate_graphml(graph)), json.dumps(nx.node_link_data(graph))):
        pipeline = read(text).pipeline
        assert pipeline.prompts == {str(node): "Be <brief>." for node in graph}
        assert sorted(pipeline.edges) == sorted({(str(a), str(b)) for a, b in edges})


YED = """<graphml xmlns:y="urn:y"><key id="k" for="node" attr.name="prompt"><default>Work.</default></key>
<graph edgedefault="undirected"><node id="box"><graph edgedefault="directed">
<node id="a"><data key="g"><y:ShapeNode><y:NodeLabel>First</y:NodeLabel></y:ShapeNode></data></node>
</graph></node><node id="b"/><edge source="a" target="b"/></graph></graphml>"""


def test_nested_graphml_keeps_members_labels_and_defaults():
    assert [(a.name, a.label, a.prompt) for a in read(YED).pipeline.agents] == [
        ("a", "First", "Work."),
        ("b", "", "Work."),
    ]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (YED, "no arrowhead"),
        (YED, "only draw a box"),
        ("graph TD\na --> b", "no prompt.*a, b"),
        ("graph TD\na -->|yes| b\na -->|no| c", "became conditions: a → b \\(yes\\), a → c \\(no\\)"),
        ("graph TD\na -.-> b\na -.-> c", "no condition could be read.*every branch"),
        ("graph TD\na --> b & c", "c is taken as the answer.*ends at b"),
        ("graph TD\na ~~~ b", "Invisible"),
        ("digraph { a -> b -> a }", "loop runs 2 times.*b → a"),
        ("digraph { a [model=big, shape=box] }", "not used: model\\.$"),
    ],
)
def test_each_assumption_is_said(text, note):
    assert any(re.search(note, said) for said in read(text).notes)


REFUSALS = {
    "Line 3 .*Mermaid.*b -> c": "graph TD\na --> b\nb -> c",
    "Line 2 .*Mermaid": "graph TD\na[open --> b",
    "Line 3 .*c\\[End": "graph TD\na --> b\nb --> c[End\nc --> d[Next]",
    "Line 2: 'subgraph s' is never closed": "graph TD\nsubgraph s\na",
    "Line 2 .*yes B": "graph TD\nA -->|yes B\nB --> C\nC -->|no| D",
    "Line 2 opens a quote": 'graph TD\na["One] --> b\nb --> c\nc["Two"]',
    "Line 3 opens a quote": 'digraph {\na [x="1"]\nb [label="One]\nc [label="Two"]\nd\n}',
    "Line 3: 'end' closes no subgraph": "graph TD\na\nend",
    "2 flowcharts": "```mermaid\ngraph TD\na\n```\n" * 2,
    "not a Mermaid flowchart": "Ours:\n```mermaid\nsequenceDiagram\na->>b: hi\n```",
    "Line 2 .*DOT": "digraph {\na -> ;\n}",
    "holds one graph": "digraph { a } digraph { b }",
    "levels deep": "digraph " + "{" * 50_000,
    "nested more": "graph TD\n" + "subgraph s\n" * 50_000,
    "nested": "<graphml>" + "<a>" * 50_000,
    "200 agents": "graph TD\n" + "\n".join(f"n{n}" for n in range(201)),
    "than 200 agents": "digraph {" + " ".join(f"n{n}" for n in range(201)) + "}",
    "XML entities": '<!DOCTYPE g [<!ENTITY e "x">]><graphml>&e;</graphml>',
    "'a' is used twice": YED.replace('id="b"', 'id="a"'),
    "'1' is used twice": '{"nodes": [{"id": 1}, {"id": "1"}], "links": []}',
    "names 'z', which is not a node": YED.replace('target="b"', 'target="z"'),
    "Edge 1 lacks": '{"nodes": ["a"], "links": [{"source": "a"}]}',
    "no 'edges'": '{"nodes": ["a", "b"], "wires": []}',
}


@pytest.mark.parametrize("message", REFUSALS)
def test_a_bad_diagram_is_refused_with_the_cause(message):
    with pytest.raises(InputError, match=message):
        read(REFUSALS[message])


@given(
    st.sampled_from([YED, *(f"graph TD\n{body}" for body in MERMAID), *(f"digraph {{{body}}}" for body in DOT)]),
    st.integers(0, 300),
    st.text('[]{}()<>"|&;-.=\\\n', max_size=3),
)
def test_a_damaged_diagram_is_read_or_refused_and_never_crashes(text, place, damage):
    place %= len(text)
    with contextlib.suppress(InputError):
        pipeline = read(text[:place] + damage + text[place + 1 :]).pipeline
        assert {slot.agent for slot in pipeline.schedule} == set(pipeline.names)
