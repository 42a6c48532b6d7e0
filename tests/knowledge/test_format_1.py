"""A base and its exported file as the first release wrote them, with what that release listed."""

import gzip
import json
from pathlib import Path

import pytest

from mapro_core.runs.workspace import Workspace
from tests.knowledge.bases import take_in, undo


def fixture(name):
    return gzip.decompress(Path(__file__).with_name(f"format-1{name}.gz").read_bytes())


EXPECTED, FILE = json.loads(fixture("-expected.json")), fixture(".yaml").decode()


@pytest.fixture
def upgraded(tmp_path):
    (tmp_path / "workspace.db").write_bytes(fixture(".sqlite"))
    return Workspace(tmp_path).knowledge


def listed(base):
    return {
        key: {
            "entry": str(refinement.entry),
            "seen": sorted(f"{each.run}/{each.sighting.candidate}" for each in refinement.seen),
            "evidence": [[found.counts, str(found.effect)] for found in map(refinement.evidence, (False, True))],
        }
        for key, refinement in base.refinements().items()
    }


def test_a_base_opens_with_every_entry_its_evidence_its_conflict_and_its_last_act(upgraded, tmp_path):
    assert listed(upgraded) == listed(Workspace(tmp_path).knowledge) == EXPECTED
    assert [theirs.status for _, theirs in upgraded.conflicts()] == ["retired"]
    undo(upgraded)
    assert [EXPECTED[key]["entry"] for key in EXPECTED.keys() - listed(upgraded)] == ["State the unit. (approved)"]


def test_a_file_opens_with_every_entry_and_its_evidence_and_agrees_with_its_upgraded_base(upgraded):
    colleague = Workspace().knowledge
    take_in(colleague, FILE)
    assert listed(colleague) == EXPECTED
    assert str(take_in(upgraded, FILE, colleague)) == str(take_in(colleague, upgraded)) == "Nothing new."
    assert listed(colleague) == listed(upgraded) == EXPECTED
