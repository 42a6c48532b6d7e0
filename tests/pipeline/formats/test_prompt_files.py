import io
import shutil
import subprocess
import zipfile

import pytest

from mapro_core.errors import InputError
from mapro_core.files import EncodingError
from mapro_core.pipeline.edits import with_prompts
from mapro_core.pipeline.formats.files.zip_file import zipped
from mapro_core.pipeline.formats.read import parse_pipeline, read_pipeline
from mapro_core.pipeline.formats.write import export
from mapro_core.pipeline.tools import all_prompts

PIPELINE = """\
# Ours
agents:
  router: {prompt_file: prompts/router.md}  # long
  billing:
    prompt_file: ./prompts/my billing.md
    tools: [lookup]
  other: You answer the rest.
edges:
  - {from: router, to: billing, when: billing}
  - {from: router, to: other, when: otherwise}
tools:
  lookup:
    description: Finds an invoice.
"""
FILES = {"desk.yaml": PIPELINE, "prompts/router.md": "# Route\n\nName a desk.\n", "prompts/my billing.md": "Settle it."}
NEW = {"router": "# Route\n\nName one desk.\n", "billing": "Settle it.\nBe kind.", "tool:lookup": "Finds a bill."}


def written(folder, files, encoding="utf-8"):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode(encoding))
    return folder / next(iter(files))


def link(path, target):
    try:
        path.symlink_to(target)
    except OSError:
        pytest.skip("This account cannot make links.")


def applied(path, prompts):
    """The prompts on disk after git has applied the exported diff, in a repository that starts a level up."""
    if not shutil.which("git"):
        pytest.skip("git is not installed.")
    patch = export(read_pipeline(path), prompts, "diff")["prompts.diff"].encode()
    subprocess.run(["git", "init", "-q"], cwd=path.parent.parent, check=True)
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=patch, cwd=path.parent, check=True)
    return all_prompts(read_pipeline(path).pipeline)


def test_each_changed_prompt_goes_back_to_its_own_file(tmp_path):
    source = read_pipeline(written(tmp_path, FILES))
    assert source.pipeline.prompts["router"] == FILES["prompts/router.md"]
    assert export(source, {"router": "New."}) == FILES | {"prompts/router.md": "New."}
    assert export(source, NEW)["desk.yaml"] == PIPELINE.replace("an invoice", "a bill")
    assert parse_pipeline(export(source, NEW)).pipeline == with_prompts(source.pipeline, NEW)
    [inline] = export(source, NEW, "inline").values()
    assert all_prompts(parse_pipeline({"pasted": inline}).pipeline) == all_prompts(source.pipeline) | NEW


@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig")])
def test_git_applies_the_diff(tmp_path, newline, encoding):
    path = written(tmp_path / "desk", {name: text.replace("\n", newline) for name, text in FILES.items()}, encoding)
    assert applied(path, NEW) == NEW | {"other": "You answer the rest."}
    assert (path.parent / "prompts/router.md").read_bytes() == NEW["router"].replace("\n", newline).encode(encoding)


@pytest.mark.parametrize("second", ["a.md", "link.md"])
@pytest.mark.parametrize("change", [{"a": "New."}, {"b": "New."}, {"a": "A.", "b": "B."}, {"a": "Both.", "b": "Both."}])
def test_agents_that_share_a_file_each_get_the_prompt_that_was_measured(tmp_path, second, change):
    text = f"agents:\n  a: {{prompt_file: a.md}}\n  b: {{prompt_file: {second}}}\noutput: b\n"
    path = written(tmp_path / "desk", {"p.yaml": text, "a.md": "Same."})
    link(path.with_name("link.md"), "a.md")
    assert applied(path, change) == {"a": "Same.", "b": "Same."} | change


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("../private.md", "outside the pipeline's folder"),
        ("prompts/../../private.md", "outside the pipeline's folder"),
        ("..\\private.md", "outside the pipeline's folder"),
        ("{above}/private.md", "outside the pipeline's folder"),
        ("out.md", "links to a file outside"),
        ("up/private.md", "links to a file outside"),
        (".env", "hidden"),
        ("keys.md", "hidden"),
        ("circle.md", "cannot be read|no file"),
        ("gone.md", "no file gone.md"),
        ("p.yaml", "the pipeline file itself"),
    ],
)
def test_a_prompt_file_is_refused_unless_it_is_an_ordinary_file_in_the_folder(tmp_path, path, message):
    (tmp_path / "private.md").write_text("Private.", encoding="utf-8")
    text = f"agents:\n  a:\n    prompt_file: '{path.format(above=tmp_path)}'\n"
    file = written(tmp_path / "desk", {"p.yaml": text, ".env": "KEY=1"})
    for name, target in {"out.md": "../private.md", "up": "..", "keys.md": ".env", "circle.md": "circle.md"}.items():
        link(file.with_name(name), target)
    with pytest.raises(InputError, match=f"p.yaml: The prompt_file of agent 'a'.*({message})"):
        read_pipeline(file)


def test_names_in_a_zip_are_utf_8_though_it_does_not_say_so():
    content = zipped({"a.yaml": "agents: {a: {prompt_file: é.md}}", "XX.md": "Hi"})
    assert parse_pipeline({"a.zip": content.replace(b"XX.md", "é.md".encode())}).pipeline.prompts == {"a": "Hi"}
    with pytest.raises(InputError, match=r"name is not in UTF-8.*Upload the files together"):
        parse_pipeline({"a.zip": content.replace(b"XX.md", "éé.md".encode("cp437"))})


def test_files_are_uploaded_together_or_as_a_zip(tmp_path):
    wanted = read_pipeline(written(tmp_path, FILES))
    together = {name.rpartition("/")[2]: text.encode() for name, text in reversed(FILES.items())}
    assert parse_pipeline(together) == wanted
    for sign in "/\\":
        packed = {f"desk/{name}".replace("/", sign): text for name, text in FILES.items()}
        (tmp_path / "desk.zip").write_bytes(zipped(packed | {"__MACOSX/desk/._desk.yaml": "\0"}))
        assert read_pipeline(tmp_path / "desk.zip") == wanted
    assert parse_pipeline(together | {"logo.png": b"\x89PNG"}).notes[-1] == "These files were not used: logo.png."


def zip_with_link():
    content, entry = io.BytesIO(), zipfile.ZipInfo("prompts/router.md")
    entry.external_attr = 0o120777 << 16
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(entry, "../private.md")
    return content.getvalue()


UPLOADS = {
    "router.md is missing. Upload it": lambda: {"desk.yaml": PIPELINE},
    "several pipeline files": lambda: FILES | {"old.yaml": PIPELINE},
    "could be a/p.md or b/p.md": lambda: {
        "p.yaml": "agents: {a: {prompt_file: a/p.md}, b: {prompt_file: b/p.md}}",
        "p.md": "Which?",
    },
    "desk.yaml: Line 1": lambda: FILES | {"desk.yaml": "agents: ]"},
    "larger than 2 MB": lambda: FILES | {"prompts/router.md": "x" * 2_200_000},
    "more than 10 MB": lambda: {"a.zip": zipped({"p.md": "x" * 11_000_000})},
    "outside its folder": lambda: {"a.zip": zipped({"../p.yaml": PIPELINE})},
    "holds the link": lambda: {"a.zip": zip_with_link()},
    "is damaged": lambda: {"a.zip": zipped(FILES)[:-30]},
}


@pytest.mark.parametrize("message", UPLOADS)
def test_a_bad_upload_is_refused_with_the_cause(message):
    with pytest.raises(InputError, match=message):
        parse_pipeline(UPLOADS[message]())


def test_a_byte_order_mark_or_the_named_encoding_decodes_every_file(tmp_path):
    files = FILES | {"prompts/router.md": "Café."}
    assert read_pipeline(written(tmp_path, files, "utf-16")).pipeline.prompts["router"] == "Café."
    assert read_pipeline(written(tmp_path, files, "cp1252"), "windows-1252").pipeline.prompts["router"] == "Café."
    with pytest.raises(EncodingError, match=r"router\.md, line 1"):
        read_pipeline(tmp_path / "desk.yaml")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("tools.yaml", "lookup:\n  description: Finds an invoice.\n  parameters: {type: object}"),
        ("rows.csv", "input,target\nagents,1\n"),
        ("rows.jsonl", '{"input": "a"}\n{"input": "b"}\n'),
        ("prompt.md", "# Role\nYou route tickets."),
    ],
)
def test_a_file_of_another_kind_is_not_taken_for_a_pipeline(name, text):
    with pytest.raises(InputError, match=name):
        parse_pipeline({name: text})
