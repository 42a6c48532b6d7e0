import json

import pytest

from mapro_core.errors import InputError
from mapro_core.pipeline.formats.read import parse_pipeline, read_pipeline
from mapro_core.pipeline.graph import Agent, Pipeline

FILE = """\
name: review-verdict
agents:
  reader:
    prompt: You read a film review.
    input: "Review: {input}"
    candidates: []
    max_tokens: 200
    locked: false
  critic: You decide.
edges:
  - [reader, critic]
"""
AGENTS = (Agent("reader", "You read a film review.", "Review: {input}", max_tokens=200), Agent("critic", "You decide."))
EXPECTED = Pipeline("review-verdict", AGENTS, (("reader", "critic"),), "critic")


def read(text, name="p.yaml"):
    return parse_pipeline({name: text}).pipeline


@pytest.mark.parametrize(
    "text",
    [
        FILE,
        f"```yaml\n{FILE}```\n",
        "\ufeff---\n" + FILE.replace("\n", "\r\n") + "---\n",
        FILE.replace("agents", "Agents").replace("max_tokens", "Max-Tokens").replace("false", "No"),
        FILE.replace("[reader, critic]", "reader -> critic"),
        FILE.replace("[reader, critic]", "{from: reader, to: critic}\n  - [reader, critic]"),
        FILE.replace("  reader:", "- name: reader")
        .replace("    ", "  ")
        .replace("  critic:", "- name: critic\n  prompt:"),
    ],
)
def test_a_file_reads_the_same_however_it_was_typed(tmp_path, text):
    path = tmp_path / "p.YML"
    path.write_bytes(text.encode())
    assert read_pipeline(path).pipeline == EXPECTED


@pytest.mark.parametrize("name", ["p.json", "pasted"])
def test_json_is_read_with_its_escapes(name):
    assert read(json.dumps({"agents": {"a": "Smile 😀"}}, indent="\t"), name).prompts == {"a": "Smile 😀"}


def test_names_and_prompts_stay_text_and_a_schema_keeps_its_types():
    pipeline = read(
        "agents:\n  007: no\n  on: {prompt: 1.50, schema: {maximum: 3, enum: ['3', no], x: true}}\nedges: [[007, on]]"
    )
    assert pipeline.prompts == {"007": "no", "on": "1.50"}
    assert pipeline.agent("on").schema == {"maximum": 3, "enum": ["3", "no"], "x": True}


def test_anchors_and_merge_keys_are_followed():
    pipeline = read("agents:\n  a: &a {prompt: x, max_tokens: 5}\n  b: {<<: *a, prompt: y}\nedges: [[a, b]]")
    assert pipeline.agent("b") == Agent("b", "y", max_tokens=5)


def test_an_accent_names_the_same_agent_however_it_is_encoded():
    assert read("agents: {caf\u00e9: x, b: y}\nedges: [[cafe\u0301, b]]").parents("b") == ("caf\u00e9",)


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30))
REFUSALS = {
    "is empty": " \n",
    "No agents were found": "just words",
    "has no agents": "agents: {}",
    "'a' appears twice.*line 2": "agents:\n  a: x\n  a: y",
    "names 'critc'.*Did you mean 'critic'": FILE.replace("critic]", "critc]"),
    "Unknown key 'promt' in agent 'reader'. Did you mean 'prompt'": FILE.replace("prompt", "promt"),
    "Unknown key 'base_url'": FILE + "base_url: x",
    "'max_tokens' of agent 'reader'.*greater than 0": FILE.replace("200", "0"),
    "'input' of agent 'a'.*quotes": "agents:\n  a:\n    input: {input}",
    "Line 2, column 9.*quotes": "agents:\n  a: Say: yes",
    "several agents.*output: b": "agents: {a: x, b: y}",
    "The output 'z'": FILE + "output: z",
    "Edge 1 is not a pair": FILE.replace("critic]", "critic, reader]"),
    "do not pair up": "agents: {a: <keep>x}",
    "from 1 to 10": FILE + "loop_rounds: 11",
    "several YAML documents": FILE + "---\n" + FILE,
    "more than 200 agents": json.dumps({"agents": {f"a{n}": "x" for n in range(201)}}),
    "more than 20 candidates": json.dumps(
        {"agents": {"a": {"prompt": "x", "candidates": list("abcdefghijklmnopqrst")}}}
    ),
    "larger than 2 MB": "é" * 1_100_000,
    "levels deep": "agents: " + "[" * 100_000,
    "nested more than": '{"agents": ' + "[" * 100_000,
    "expands to": BOMB,
    "half of a character": '{"agents": {"a": "\\ud800"}}',
    "Duplicate name": '{"agents": {"a": "x", "a": "y"}}',
}


@pytest.mark.parametrize("message", REFUSALS)
def test_a_bad_file_is_refused_with_the_cause(message):
    with pytest.raises(InputError, match=f"^mine.*{message}"):
        read(REFUSALS[message], "mine")


def test_a_missing_file_a_folder_and_another_encoding_are_each_named(tmp_path):
    (tmp_path / "wide.yaml").write_text(f"# Café\n{FILE}", encoding="cp1252", errors="replace")
    for name, message in {"gone.yaml": "cannot be read", ".": "is a folder", "wide.yaml": "not UTF-8"}.items():
        with pytest.raises(InputError, match=message):
            read_pipeline(tmp_path / name)
