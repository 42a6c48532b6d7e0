import re
import shlex
from pathlib import Path

from mapro_core.runs.workspace import Workspace
from tests.knowledge.bases import base_of, exported, harvest, take_in

MANUAL = (Path(__file__).parents[2] / "docs" / "knowledge.md").read_text(encoding="utf-8")


def test_a_typed_file_is_approved_listed_exported_and_reaches_the_model(mapro, tickets, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("typed.yaml").write_text("entries:\n  - text: Réponds vite.\n", encoding="utf-8")
    assert len(mapro("knowledge", "import", "typed.yaml", "--json")["added"]) == 1
    [entry] = mapro("knowledge", "list", "--json")["entries"]
    assert (entry["text"], entry["status"]) == ("Réponds vite.", "approved")
    Path("out.yaml").write_bytes(mapro("knowledge", "export").stdout_bytes)
    assert mapro("knowledge", "import", "typed.yaml", "out.yaml").stdout == "Nothing new.\n"
    run = Workspace().open(mapro("optimize", *tickets, "--rounds", 1, "--json")["run"])
    assert any("Réponds vite." in "".join(run.history.prompts(trial.prompts).values()) for trial in run.history.trials)
    [listed] = (each for each in mapro("knowledge", "list", "--json")["entries"] if each["id"] == entry["id"])
    assert listed["evidence"]["seeded"] > 0


def test_a_conflict_is_shown_and_settled(mapro, tmp_path):
    file = tmp_path / "theirs.yaml"
    entry = Workspace().knowledge.write(text="Be brief.")
    file.write_text(mapro("knowledge", "export").stdout.replace("Be brief.", "Use ten words."), encoding="utf-8")
    mapro("knowledge", "retire", entry.id)
    assert "Conflicts: 1" in mapro("knowledge", "import", file).stdout
    assert "Use ten words. (approved)" in mapro("knowledge", "conflicts").stdout
    mapro("knowledge", "settle", entry.id, "theirs")
    assert mapro("knowledge", "list").stdout == f"{entry.id}  Use ten words. (approved)\n"
    mapro("knowledge", "undo")
    assert "Use ten words." in mapro("knowledge", "conflicts").stdout


def test_a_missing_file_or_entry_is_bad_input(mapro, tmp_path):
    assert "cannot be read" in mapro("knowledge", "import", tmp_path / "none.yaml", code=2).stderr
    assert "no entry 'k1'" in mapro("knowledge", "approve", "k1", code=2).stderr


def test_the_manuals_examples_run(mapro, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("typed.yaml").write_text(re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)[0], encoding="utf-8")
    for name, text in (("first", "Be brief."), ("second", "Keep it short.")):
        Path(f"{name}.yaml").write_text(exported(base_of(**{name: harvest(text)})), encoding="utf-8")
    for line in "".join(re.findall(r"```sh\n(.*?)```", MANUAL, re.DOTALL)).splitlines():
        command, _, target = line.partition(" > ")
        printed = mapro(*shlex.split(command, comments=True)[1:]).stdout_bytes
        if target:
            Path(target.split()[0]).write_bytes(printed)
    assert "### Be brief." in Path("playbook.md").read_text(encoding="utf-8")
    assert "Proposed 2" in Path("playbook.md").read_text(encoding="utf-8")


def test_an_id_approves_only_the_text_that_it_was_listed_with(mapro):
    base = Workspace().knowledge
    take_in(base, exported(base_of(first=harvest("Be brief.", "Be brief."))))
    [listed] = mapro("knowledge", "list", "--json")["entries"]
    take_in(base, exported(base_of(second=harvest(*["Keep it short."] * 3))))
    assert "Keep it short." in mapro("knowledge", "approve", listed["id"], code=2).stderr
    [now] = mapro("knowledge", "list", "--json")["entries"]
    assert now["status"] == "suggested"
    assert "Keep it short. (approved" in mapro("knowledge", "approve", now["id"]).stderr
