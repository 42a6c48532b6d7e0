import pytest

from mapro_core.runs.workspace import Workspace
from tests.model_server import ModelServer
from tests.runs.world import script


@pytest.fixture
def workspace():
    return Workspace()


@pytest.fixture
def server():
    with ModelServer(script) as running:
        yield running
