import json

from tests.data.tracing import call, otlp, result


def test_a_draft_is_written_with_its_rows_and_replaces_nothing(mapro, tmp_path):
    traces, folder = tmp_path / "traces.json", tmp_path / "draft"
    traces.write_text(otlp(call(n, 1, "Help.", f"q{n}", "a", events=[result("thumbs", n)]) for n in (0, 1)))
    assert "Help." in mapro("draft", traces).stdout
    mapro("draft", traces, "--out", folder)
    assert len((folder / "rows.jsonl").read_text().splitlines()) == 2
    assert json.loads((folder / "answered.jsonl").read_text()) == {"input": "q1", "target": "a", "recorded_output": "a"}
    assert "already exists" in mapro("draft", traces, "--out", folder, code=2).stderr
