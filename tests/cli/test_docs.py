import re
import shlex
import shutil
from pathlib import Path

from ruamel.yaml import YAML
from typer.main import get_command

from mapro_core.cli.main import app
from mapro_core.cli.searches import METHOD_NAMES
from mapro_core.runs.samples import recorded, sample
from mapro_core.runs.setting_up.arguments import Arguments
from mapro_core.search.methods.catalog import METHODS
from tests.cli import help_page


def blocks(page, language):
    text = (help_page.PAGE.parent / page).read_text(encoding="utf-8")
    found = re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    assert found
    return found


def test_the_reference_is_the_commands_own_help():
    assert help_page.PAGE.read_text(encoding="utf-8") == help_page.page(), "Run: python -m tests.cli.help_page"


def test_the_command_and_python_have_the_same_options_and_defaults():
    assert set(METHOD_NAMES.split(", ")) == set(METHODS)
    options = {option.name: option for option in get_command(app).commands["optimize"].params}
    assert set(options) - {"name", "review", "json"} == set(Arguments.__dataclass_fields__)
    for name in set(Arguments.__dataclass_fields__) - {"pipeline", "data", "metric", "model"}:
        assert options[name].default == getattr(Arguments, name), name


def test_the_python_examples_run():
    exec("\n".join(blocks("python.md", "python")), {})


def test_each_command_that_samples_prints_is_one_that_optimize_takes(mapro):
    lines = [shlex.split(line) for line in mapro("samples").stdout.splitlines() if line.startswith("  mapro")]
    optimize = get_command(app).commands["optimize"]
    metrics = [optimize.make_context("optimize", line[2:]).params["metric"] for line in lines]
    assert metrics == [found["metric"] for found in mapro("samples", "--json")["samples"]]


def test_the_job_for_ci_runs(mapro, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in (".", "old"):
        shutil.copytree(sample("review-verdict").rows_path.parent, folder, dirs_exist_ok=True)
    [job] = blocks("checks.md", "yaml")
    [line] = [s["run"] for s in YAML().load(job)["jobs"]["prompts"]["steps"] if s.get("run", "").startswith("mapro")]
    mapro(*shlex.split(re.sub(r"anthropic:\S+", "practice", line))[1:])
    assert "passed" in Path("summary.md").read_text(encoding="utf-8") and Path("check.xml").exists()


def run_commands(mapro, page):
    """Run each of a page's commands on the practice model, with the newest run as RUN."""
    for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
        run = next((found["run"] for found in mapro("runs", "--json")["runs"]), "")
        command, _, target = re.sub(r"anthropic:\S+", "practice", line).replace("RUN", run).partition(" > ")
        printed = mapro(*shlex.split(command)[1:]).stdout_bytes
        if target:
            Path(target).write_bytes(printed)


def test_the_readmes_commands_run_and_lead_to_the_checks(mapro, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(sample("review-verdict").rows_path.parent, ".", dirs_exist_ok=True)
    run_commands(mapro, "../README.md")
    shutil.copy("pipeline.yaml", "old.yaml")
    shutil.copy("optimized.yaml", "new.yaml")
    run_commands(mapro, "checks.md")
    assert Path("new.yaml").read_bytes() != Path("old.yaml").read_bytes()
    assert mapro("rows", "tests/regression.jsonl", "--json")["rows"]


def test_the_readmes_before_and_after_is_the_recorded_run(mapro):
    readme = " ".join((help_page.PAGE.parents[1] / "README.md").read_text(encoding="utf-8").split())
    run = mapro("open", recorded()[0], "--json")["run"]
    report = mapro("report", run, "--json")
    test, rows = report["test"], report["results"]
    changes = [row["after"]["score"] - row["before"]["score"] for row in rows]
    assert f"On {test['rows']} held-out tickets" in readme
    assert f"**{test['before']:.0%} to {test['after']:.0%}**" in readme
    assert "{:+.0f} to {:+.0f} points".format(*(100 * end for end in test["interval"])) in readme
    assert f"fixed {changes.count(1)} and broke {changes.count(-1)}, in {report['calls']} calls" in readme
    assert f"${report['cost']:.2f}" in readme
    outcomes = [
        [row["input"], row["target"], *(row[side]["output"].split()[0].lower() for side in ("before", "after"))]
        for row in rows
    ]
    assert sum(f"| {' | '.join(cells)} |" in readme for cells in outcomes) == 3
    prompts = {"-": sample("bank-tickets").source.pipeline.prompts["reader"], "+": report["prompts"]["reader"]}
    assert all(line[1:] in prompts[line[0]] for line in blocks("../README.md", "diff")[0].splitlines())


def test_the_tutorial_runs_from_start_to_finish(mapro, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    [pipeline] = blocks("tutorial.md", "yaml")
    Path("reviews.yaml").write_text(pipeline, encoding="utf-8")
    shutil.copy(sample("review-verdict").rows_path, "reviews.csv")
    run_commands(mapro, "tutorial.md")
    best = Path("best/reviews.yaml").read_text(encoding="utf-8")
    assert best != pipeline and best.startswith("# reviews.yaml") and "<keep>Never name the film.</keep>" in best
    assert Path("report.html").stat().st_size


def test_the_tools_examples_run(mapro, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("desk.yaml").write_text(blocks("tools.md", "yaml")[0], encoding="utf-8")
    functions = {}
    exec(blocks("tools.md", "python")[0], functions)
    [tool] = mapro("inspect", "desk.yaml", "--json")["tools"]
    assert functions[tool](number="INV-20417")["status"] == "paid"
    monkeypatch.chdir(help_page.PAGE.parents[1])
    command = shlex.split(blocks("tools.md", "sh")[0].replace("\\\n", ""))
    assert mapro(*command[1:], "--rounds", 1, "--json")["faults"]


def test_the_conversation_shown_is_a_row(mapro, tmp_path):
    file = tmp_path / "chats.jsonl"
    file.write_text(blocks("data.md", "json")[0], encoding="utf-8")
    [row] = mapro("rows", file, "--json")["rows"]
    assert (row["input"], row["target"], len(row["earlier"])) == ("Yes.", "It is blocked.", 2)


def test_the_commands_for_traces_run(mapro, server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    recording = (Path(__file__).parents[1] / "data" / "traces" / "recorded" / "openai-spans.jsonl").read_text(
        encoding="utf-8"
    )
    copies = [
        re.sub(r'(?<=Id":")..', f"{n:02}", recording).replace("charged twice", f"charged {n} times") for n in range(12)
    ]
    Path("traces.jsonl").write_text("\n".join(copies), encoding="utf-8")
    server.script = lambda call: '{"1": {"reason": "It does.", "met": true}}'
    for line in blocks("traces.md", "sh")[0].splitlines():
        mapro(*shlex.split(line.replace("--model SPEC", shlex.join(map(str, server.options()))))[1:])
    assert [run["status"] for run in mapro("runs", "--json")["runs"]] == ["finished"]
