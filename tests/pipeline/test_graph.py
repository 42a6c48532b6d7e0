import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mapro_core.errors import InputError
from mapro_core.pipeline import edits
from mapro_core.pipeline.graph import Agent, Pipeline


def build(names, edges, output=None, rounds=2):
    pairs = tuple(tuple(edge) for edge in edges)
    return Pipeline("p", tuple(Agent(name, "Work.") for name in names), pairs, output or names[-1], rounds)


def test_a_loop_repeats_and_what_follows_reads_its_last_round():
    pipeline = build("pwqz", ["pw", "wq", "qw", "qz"])
    assert [(slot.agent, slot.reads) for slot in pipeline.schedule] == [
        ("p", ()),
        ("w", (("p", 0),)),
        ("q", (("w", 1),)),
        ("w", (("p", 0), ("q", 2))),
        ("q", (("w", 3),)),
        ("z", (("q", 4),)),
    ]
    assert pipeline.loop_edges == (("q", "w"),)


def test_a_loop_starts_where_it_is_entered_whatever_the_declared_order():
    assert build("qwp", ["qw", "wq", "pw"]).order == ("p", "w", "q")


def test_an_agent_that_hands_off_to_itself_reads_its_turn_before():
    assert [slot.reads for slot in build("a", ["aa"], rounds=3).schedule] == [(), (("a", 0),), (("a", 1),)]


@given(st.lists(st.tuples(*[st.sampled_from("abcdef")] * 2), unique=True, max_size=12), st.integers(2, 4))
def test_any_graph_unrolls_with_every_hand_off_used_and_only_loops_repeated(edges, rounds):
    pipeline = build("abcdef", edges, rounds=rounds)
    slots = pipeline.schedule
    looping = {name for cycle in nx.simple_cycles(nx.DiGraph(edges)) for name in cycle}
    for name in pipeline.names:
        assert sum(slot.agent == name for slot in slots) == (rounds if name in looping else 1)
    for index, slot in enumerate(slots):
        assert all(read < index and slots[read].agent == parent for parent, read in slot.reads)
    assert {(parent, slot.agent) for slot in slots for parent, _ in slot.reads} == set(edges)
    assert {name for edge in pipeline.loop_edges for name in edge} <= looping


def test_renaming_carries_over_to_hand_offs_the_output_and_placeholders():
    reader = Agent("b", r"Use {a}, not \{a}.", input="{{a}}")
    pipeline = Pipeline("p", (Agent("a", "About {a}."), reader), (("a", "b"),), "a")
    renamed = edits.change_agent(pipeline, "a", Agent("first one", "About {a}."))
    assert (renamed.edges, renamed.output) == ((("first one", "b"),), "first one")
    assert renamed.agent("b") == Agent("b", r"Use {first_one}, not \{a}.", input="{{first_one}}")
    assert renamed.prompts["first one"] == "About {a}."


def test_renaming_to_a_taken_name_is_refused():
    with pytest.raises(InputError, match="'b' is used 2 times"):
        edits.change_agent(build("ab", ["ab"]), "a", Agent("b", "x"))


def test_the_output_follows_the_drawing_unless_it_was_chosen():
    pipeline = edits.connect(edits.add_agent(build("ab", ["ab"]), Agent("c", "x")), ("b", "c"))
    assert pipeline.output == "c"
    assert edits.remove_agent(pipeline, "c").output == "b"
    assert edits.disconnect(build("abc", ["ab", "bc"], output="a"), ("b", "c")).output == "a"
