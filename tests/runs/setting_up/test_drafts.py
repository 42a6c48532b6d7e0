import pytest

from mapro_core.errors import MaproError
from mapro_core.pipeline.edits import remove_agent
from mapro_core.pipeline.formats.read import parse_pipeline
from mapro_core.runs.setting_up.pipeline_draft import Draft, Drafts

OPENED = Draft.opened(parse_pipeline({"p.yaml": "# Mine\nagents: {a: x, b: y}\nedges: [[a, b]]"}), "sample")


def test_each_change_undo_and_redo_is_what_the_next_server_finds(tmp_path):
    drafts = Drafts(tmp_path)
    drafts.change(lambda _: OPENED)
    drafts.change(lambda draft: draft.edited(remove_agent(draft.pipeline, "b")))
    assert Drafts(tmp_path).current.pipeline.names == ("a",)
    drafts.undo()
    assert Drafts(tmp_path).current == OPENED
    drafts.redo()
    assert list(Drafts(tmp_path).current.places) == ["a"]


def test_moving_an_agent_keeps_the_file_it_came_from():
    moved = OPENED.edited(OPENED.pipeline, {"a": (5, 6)})
    assert (moved.source, moved.places["a"]) == (OPENED.source, (5, 6))


def test_a_damaged_draft_is_set_aside_and_not_overwritten(tmp_path):
    (tmp_path / "draft.json").write_bytes(b'{"source": ')
    drafts = Drafts(tmp_path)
    drafts.change(lambda _: OPENED)
    assert drafts.set_aside.read_bytes() == b'{"source": '


def test_a_change_that_cannot_be_saved_is_not_made(tmp_path):
    drafts = Drafts(tmp_path)
    (tmp_path / "draft.json").mkdir()
    with pytest.raises(MaproError, match=r"draft\.json"):
        drafts.change(lambda _: OPENED)
    assert drafts.current == Draft()
