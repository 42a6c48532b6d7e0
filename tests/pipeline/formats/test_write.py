import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mapro_core.errors import InputError
from mapro_core.pipeline.edits import connect, with_prompts
from mapro_core.pipeline.formats.read import parse_pipeline
from mapro_core.pipeline.formats.write import export, revised, source_of
from mapro_core.pipeline.graph import Agent, Pipeline

FILE = """\
# Ours
agents:
    b: Old words.   # short form
    a:
        max_tokens: 9  # keep low
        prompt: |
            One.
            Two.

        # the end of a
    c: {prompt: 'Third', locked: false}
edges: [[a, b], [b, c]]
"""
PIECES = [
    "word",
    " ",
    "\n",
    "\t",
    "\r",
    "#",
    ": ",
    "- ",
    '"',
    "'",
    "\\",
    "{x}",
    "é😀",
    "\x85",
    "\u2028",
    "null",
    "1",
    ",",
    "|",
]
texts = st.lists(st.sampled_from(PIECES), max_size=8).map("".join).filter(str.strip)
names = st.lists(st.sampled_from([*"ab3 -:.&\\\"<é'#[", "end", "null", "😀"]), min_size=1, max_size=4).map("".join)


@st.composite
def pipelines(draw):
    chosen = draw(st.lists(names.map(str.strip).filter(bool), min_size=1, max_size=4, unique=True))
    edges = draw(st.lists(st.tuples(*[st.sampled_from(chosen)] * 2), unique=True, max_size=5))
    return Pipeline("p", tuple(Agent(name, draw(texts)) for name in chosen), tuple(edges), chosen[0])


def test_an_export_changes_the_prompts_and_not_one_other_character():
    files = export(parse_pipeline({"p.yaml": FILE}), {"b": "New words.", "a": "One.\nThree.\n"}, "pipeline")
    edited = FILE.replace("Old", "New").replace(
        "            One.\n            Two.", "          One.\n          Three."
    )
    assert files == {"p.yaml": edited}


@given(st.dictionaries(st.sampled_from("abc"), texts), st.sampled_from(["\n", "\r\n"]))
def test_any_prompt_comes_back_from_an_export_with_the_comments(prompts, newline):
    source = parse_pipeline({"p.yaml": FILE.replace("\n", newline)})
    files = export(source, prompts, "pipeline")
    assert parse_pipeline(files).pipeline == with_prompts(source.pipeline, prompts)
    assert all(comment in files["p.yaml"] for comment in ("# Ours", "# short form", "# keep low", "# the end of a"))


@pytest.mark.parametrize(
    "text",
    [
        "agents:\n  a: &p Same.\n  b: *p\noutput: b",
        "agents:\n  a: &p {prompt: Same.}\n  b: {<<: *p}\noutput: b",
        "agents:\n  a: &p {prompt: Same.}\n  b: *p\noutput: b",
        "agents:\n- name: a\n  Prompt: Same.\n- {name: b, prompt: Same.}\noutput: b",
        '{"agents": {"a": "Same.", "b": {"prompt": "Same."}}, "output": "b"}',
    ],
)
@pytest.mark.parametrize("agent", "ab")
def test_changing_one_prompt_leaves_the_one_it_was_shared_with(text, agent):
    files = export(parse_pipeline({"pasted": text}), {agent: "New.\nLines."}, "pipeline")
    assert parse_pipeline(files).pipeline.prompts == {"a": "Same.", "b": "Same."} | {agent: "New.\nLines."}


@settings(max_examples=25)
@given(pipelines())
def test_every_format_reads_back_what_it_wrote(pipeline):
    source = source_of(pipeline)
    assert parse_pipeline(source.files).pipeline == pipeline
    for form in ("mermaid", "dot"):
        back = parse_pipeline(export(source, {}, form)).pipeline
        assert (back.names, back.edges) == (pipeline.names, pipeline.edges)


def test_every_setting_of_an_agent_is_written():
    schema = {"enum": ["1", 1, None, "true", True, 1e-05]}
    agent = Agent(
        "a", "P", "", ("Q", "R\nS"), 5, locked=True, temperature=0.0, schema=schema, runs_code=True, label="L"
    )
    pipeline = Pipeline("p", (agent,), (("a", "a"),), "a", 3)
    assert parse_pipeline(source_of(pipeline).files).pipeline == pipeline


def test_plain_json_holds_the_prompts_as_they_are_sent():
    files = export(parse_pipeline({"p.yaml": FILE}), {"b": "<keep>Kept.</keep>"}, "json")
    assert json.loads(files["prompts.json"]) == {"b": "Kept.", "a": "One.\nTwo.\n", "c": "Third"}


def test_the_diff_is_a_patch_for_the_file():
    diff = export(parse_pipeline({"p.yaml": "agents:\n  a: Old one."}), {"a": "New one."}, "diff")["prompts.diff"]
    unended = "\n\\ No newline at end of file\n"
    assert (
        diff == f"--- a/p.yaml\n+++ b/p.yaml\n@@ -1,2 +1,2 @@\n agents:\n-  a: Old one.{unended}+  a: New one.{unended}"
    )


def test_only_a_crew_exports_to_crewai():
    with pytest.raises(InputError, match="read from CrewAI"):
        export(parse_pipeline({"p.yaml": FILE}), {}, "crewai")


def test_an_edit_of_prompts_stays_in_the_file_and_any_other_is_written_anew():
    source = parse_pipeline({"p.yaml": FILE})
    reworded = revised(source, with_prompts(source.pipeline, {"b": "New words."}))
    assert reworded.files == {"p.yaml": FILE.replace("Old", "New")}
    rewired = connect(source.pipeline, ("a", "c"))
    assert parse_pipeline(revised(source, rewired).files).pipeline == rewired
