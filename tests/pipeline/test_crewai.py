import pytest

from mapro_core.errors import InputError
from mapro_core.pipeline.formats.read import parse_pipeline, read_pipeline
from mapro_core.pipeline.formats.write import export
from mapro_core.pipeline.requests import turn_text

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
        "List facts about bees.\n",
        "Your role: bees scout\nYour goal: Find facts.\nExpected output: Three facts.",
    )
    assert turn_text(pipeline, "publish", "P", {"topic": "bees"}, {"draft": "D"}).user == "draft:\nD"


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
