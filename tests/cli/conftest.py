import json

import pytest
from typer.testing import CliRunner

from mapro_core.cli.main import app
from tests.model_server import ModelServer
from tests.reliability import scenario
from tests.runs.world import script, write_files


@pytest.fixture
def server():
    with ModelServer(script) as running:
        yield running


@pytest.fixture
def moods(tmp_path, monkeypatch, server):
    """The arguments that score the small pipeline on the scripted server."""
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path)
    return ["moods.yaml", "--data", "moods.csv", "--metric", "label", *server.options()]


@pytest.fixture
def mapro():
    """Run the command in this process and check its exit code. With --json, the result is what it printed."""

    def run(*arguments, code=0):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return json.loads(result.stdout) if "--json" in arguments else result

    return run


@pytest.fixture
def tickets(tmp_path, server):
    """The arguments for a pipeline whose faults the scripted advisers can find and fix."""
    server.script = scenario.play
    return [*scenario.write_files(tmp_path, rows=80), *server.options()]
