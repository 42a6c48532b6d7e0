from dataclasses import replace

import pytest

from mapro_core.errors import InputError
from mapro_core.pipeline.edits import change_agent
from mapro_core.pipeline.formats.read import parse_pipeline, read_pipeline
from mapro_core.pipeline.formats.write import export
from mapro_core.pipeline.requests import turn_text
from mapro_core.runs.setting_up.pipeline_draft import Draft

AGENTS = """\
scout:
  role: >
    {topic} scout
  goal: Find facts.
  llm: some/model
idle:
  role: Idle
"""
TASKS = """\
# The crew's work
find:
  description: >  # tuned often
    List facts
    about {topic}.

  expected_output: Three facts.
  agent: scout

check:
  description: Check them.
  context: []
draft:
  description: Draft.
publish:
  description: Publish.
  context:
    - draft
"""
FILES = {"tasks.yaml": TASKS, "agents.yaml": AGENTS}


@pytest.mark.parametrize("given", FILES)
def test_either_file_finds_the_other_and_a_task_with_no_context_reads_all_before_it(tmp_path, given):
    for name, text in FILES.items():
        (tmp_path / name).write_bytes(text.encode())
    source = read_pipeline(tmp_path / given)
    assert source.files == FILES
    assert source.pipeline.edges == (("find", "draft"), ("check", "draft"), ("draft", "publish"))
    said = " ".join(source.notes)
    assert all(part in said for part in ("earlier tasks: draft.", "do not run: idle.", "CrewAI: llm."))


def test_a_task_is_sent_with_its_role_its_expected_output_and_its_context():
    pipeline = parse_pipeline(FILES).pipeline
    assert turn_text(pipeline, "find", pipeline.prompts["find"], {"topic": "bees"}, {}) == (
        "You are bees scout\n. \nYour personal goal is: Find facts.",
        "\nCurrent Task: List facts about bees.\n\n\n"
        "This is the expected criteria for your final answer: Three facts.\n"
        "you MUST return the actual complete content as the final answer, not a summary."
        "\n\nProvide your complete response:",
    )
    assert turn_text(pipeline, "draft", "P", {"topic": "bees"}, {"find": "F", "check": "C"}).user == (
        "\nCurrent Task: P\n\nThis is the context you're working with:\nF\n\n----------\n\nC"
        "\n\nProvide your complete response:"
    )


def test_async_tasks_do_not_read_each_other_and_a_context_of_none_is_empty():
    extra = {
        "a": "",
        "b": "",
        "c": "async_execution: true",
        "d": "async_execution: true",
        "e": "",
        "f": "context: None",
    }
    text = "".join(f"{name}:\n  description: Do.\n  {line}\n" for name, line in extra.items())
    pipeline = parse_pipeline({"tasks.yaml": text}).pipeline
    assert ["".join(pipeline.parents(name)) for name in "cdef"] == ["b", "b", "abcd", ""]
    assert ["{b}" in pipeline.agent(name).input for name in "cde"] == [False, False, True]


PROJECT = {
    "crew.jsonc": """{
  // "description": "In a comment."
  "name": "news", "agents": ["scout"],
  "tasks": [
    {"name": "find", "description": "See http://x.test, {topic}.", "agent": "scout"}, /* the same again */
    {"description": "See http://x.test, {topic}.", "agent": "scout", "context": ["find"],},
  ],
}""",
    "agents/scout.json": '{"role": "a scout", "goal": "Facts.", "backstory": "Keen.", "settings": {}}',
}


def test_a_crew_in_jsonc_is_read_with_its_agents_and_written_back_with_its_comments(tmp_path):
    (tmp_path / "agents").mkdir()
    for name, text in PROJECT.items():
        (tmp_path / name).write_bytes(text.encode())
    source = read_pipeline(tmp_path / "crew.jsonc")
    assert source == parse_pipeline({name.removeprefix("agents/"): text for name, text in PROJECT.items()})
    assert source.pipeline.edges == (("find", "task_2"),)
    assert source.pipeline.agent("find").system == "You are a scout. Keen.\nYour personal goal is: Facts."
    before, _, after = PROJECT["crew.jsonc"].rpartition("See http://x.test, {topic}.")
    assert export(source, {"task_2": 'Say "hi".'}, "crewai") == PROJECT | {"crew.jsonc": rf"{before}Say \"hi\".{after}"}
    with pytest.raises(InputError, match=r"agents/scout\.jsonc is missing"):
        parse_pipeline({"crew.jsonc": PROJECT["crew.jsonc"]})


def test_a_crew_keeps_its_export_through_settings_and_regains_it_when_an_edit_is_taken_back():
    def edited(draft, **fields):
        return draft.edited(change_agent(draft.pipeline, "check", replace(draft.pipeline.agent("check"), **fields)))

    locked = edited(Draft.opened(parse_pipeline(FILES)), locked=True, prompt="Check twice.")
    assert export(locked.source, {}, "crewai")["tasks.yaml"] == TASKS.replace("Check them.", "Check twice.")
    assert parse_pipeline(export(locked.source, {})).pipeline == locked.pipeline
    changed = edited(locked, system="Be brief.")
    assert "no longer be exported for CrewAI" in changed.source.notes[0]
    assert edited(changed, system="") == locked


def test_only_the_edited_description_changes_in_the_export():
    files = export(parse_pipeline(FILES), {"find": "<keep>List</keep> {topic}.\nBe brief.\n"}, "crewai")
    edited = TASKS.replace("> ", "| ").replace("List facts\n    about {topic}.", "List {topic}.\n    Be brief.")
    assert files == {"tasks.yaml": edited, "agents.yaml": AGENTS}


def test_a_missing_agents_file_is_said():
    assert any("agents.yaml was not found" in note for note in parse_pipeline({"tasks.yaml": TASKS}).notes)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"agents.yaml": AGENTS}, "not its tasks"),
        ({"tasks.yaml": TASKS.replace("- draft", "- draf")}, "Did you mean 'draft'"),
        ({"tasks.yaml": TASKS.replace("description: Draft.", "agent: scout")}, "'draft' has no description"),
        ({"tasks.yaml": TASKS, "g.dot": "digraph { a }"}, "not one pipeline"),
    ],
)
def test_a_broken_crew_is_refused_with_the_cause(files, message):
    with pytest.raises(InputError, match=message):
        parse_pipeline(files)


def test_a_sibling_that_links_outside_the_folder_is_not_read(tmp_path):
    crew = tmp_path / "crew"
    crew.mkdir()
    (crew / "tasks.yaml").write_text(TASKS, encoding="utf-8")
    (tmp_path / "private.yaml").write_text(AGENTS, encoding="utf-8")
    try:
        (crew / "agents.yaml").symlink_to(tmp_path / "private.yaml")
    except OSError:
        pytest.skip("This account cannot make links.")
    with pytest.raises(InputError, match="outside its folder"):
        read_pipeline(crew / "tasks.yaml")
