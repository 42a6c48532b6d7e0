import shlex

from typer.main import get_command

from mapro_core.cli.main import app
from mapro_core.cli.searches import METHOD_NAMES
from mapro_core.runs.setting_up.arguments import Arguments
from mapro_core.search.methods.catalog import METHODS
from tests.cli import help_page


def test_the_reference_is_the_commands_own_help():
    assert help_page.PAGE.read_text(encoding="utf-8") == help_page.page(), "Run: python -m tests.cli.help_page"


def test_the_command_and_python_have_the_same_options_and_defaults():
    assert set(METHOD_NAMES.split(", ")) == set(METHODS)
    options = {option.name: option for option in get_command(app).commands["optimize"].params}
    assert set(options) - {"name", "review", "json"} == set(Arguments.__dataclass_fields__)
    for name in set(Arguments.__dataclass_fields__) - {"pipeline", "data", "metric", "model"}:
        assert options[name].default == getattr(Arguments, name), name


def test_each_command_that_samples_prints_is_one_that_optimize_takes(mapro):
    lines = [shlex.split(line) for line in mapro("samples").stdout.splitlines() if line.startswith("  mapro")]
    optimize = get_command(app).commands["optimize"]
    metrics = [optimize.make_context("optimize", line[2:]).params["metric"] for line in lines]
    assert metrics == [found["metric"] for found in mapro("samples", "--json")["samples"]]
