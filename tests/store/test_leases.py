import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from mapro_core.store.database import Database
from mapro_core.store.leases import Leases, LeaseTakenError

HOLDER = """
import sys
from mapro_core.store.database import Database
from mapro_core.store.leases import Leases

with Leases(Database(sys.argv[1])).hold("run"):
    print("held", flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def leases(tmp_path):
    return Leases(Database(tmp_path / "mapro.db"))


def test_a_killed_worker_gives_up_its_lease_at_once(leases, tmp_path):
    command = [sys.executable, "-c", HOLDER, tmp_path / "mapro.db"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as worker:
        worker.stdout.readline()
        assert leases.held("run")
        assert not leases.held("other")
        worker.kill()
    assert not leases.held("run")


def test_a_second_worker_in_the_same_process_is_refused(leases):
    with leases.hold("run"), pytest.raises(LeaseTakenError), leases.hold("run"):
        pass


def test_looking_at_a_lease_is_not_mistaken_for_holding_it(leases):
    with ThreadPoolExecutor(4) as pool:
        assert not any(pool.map(leases.held, ["run"] * 100))
