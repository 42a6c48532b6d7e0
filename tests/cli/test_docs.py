import re
import shlex
import shutil
from pathlib import Path

from ruamel.yaml import YAML
from typer.main import get_command

from mapro_core.cli.main import app
from mapro_core.cli.searches import METHOD_NAMES
from mapro_core.runs.arguments import Arguments
from mapro_core.runs.samples import sample
from mapro_core.search.methods.catalog import METHODS
from tests.cli import help_page


def blocks(page, language):
    text = help_page.PAGE.with_name(page).read_text(encoding="utf-8")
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


def test_the_tutorial_runs_from_start_to_finish(mapro, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    [pipeline] = blocks("tutorial.md", "yaml")
    Path("reviews.yaml").write_text(pipeline, encoding="utf-8")
    shutil.copy(sample("review-verdict").rows_path, "reviews.csv")
    for line in "".join(blocks("tutorial.md", "sh")).splitlines():
        run = next((found["run"] for found in mapro("runs", "--json")["runs"]), "")
        mapro(*shlex.split(re.sub(r"anthropic:\S+", "practice", line).replace("RUN", run))[1:])
    best = Path("best/reviews.yaml").read_text(encoding="utf-8")
    assert best != pipeline and best.startswith("# reviews.yaml") and "<keep>Never name the film.</keep>" in best
    assert Path("report.html").stat().st_size
