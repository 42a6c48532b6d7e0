from functools import partial

import pytest
from typer.testing import CliRunner

from mapro_core.cli.main import app
from mapro_core.models import gate
from mapro_core.runs.workspace import Workspace
from tests.model_server import ModelServer
from tests.reliability import scenario


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    scenario.write_files(folder, rows=24)
    return folder


@pytest.fixture(scope="session")
def clean(folder, tmp_path_factory):
    """A run that nothing disturbed, and the calls that it made."""
    with ModelServer(scenario.play) as server:
        run = scenario.create(Workspace(tmp_path_factory.mktemp("clean")), folder, server)
        run.work()
    return run, server.calls


@pytest.fixture
def server():
    with ModelServer(scenario.play) as server:
        yield server


@pytest.fixture
def workspace():
    return Workspace()


@pytest.fixture
def create(workspace, folder, server):
    return partial(scenario.create, workspace, folder, server)


@pytest.fixture
def mapro():
    return lambda *arguments: CliRunner().invoke(app, [str(a) for a in arguments], catch_exceptions=False)


@pytest.fixture
def no_waits(monkeypatch):
    monkeypatch.setattr(gate, "Retries", partial(gate.Retries, first=0))
