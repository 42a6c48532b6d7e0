import json
from pathlib import Path

from tests.model_server import Status
from tests.reliability import scenario

KEY = "sk-marked-0123456789"


def stored(workspace):
    return b"".join(file.read_bytes() for file in workspace.home.rglob("*") if file.is_file() and file.stat().st_size)


def test_validation_and_test_rows_reach_no_adviser(clean):
    run, calls = clean
    advised = " ".join(call.system + call.user for call in calls if call.schema)
    splits = (run.splits.train, run.splits.validation, run.splits.test)
    shown = [any(row.inputs["input"].split()[1] in advised for row in rows) for rows in splits]
    assert shown == [True, False, False]


def test_the_key_is_in_no_file_message_or_export_and_deleting_erases_the_rows(
    server, workspace, mapro, tmp_path, monkeypatch, caplog
):
    caplog.set_level("DEBUG")
    monkeypatch.setenv("MY_KEY", KEY)
    echoes = {3: Status(400, f"Bad request from {KEY}"), 20: Status(403, f"{KEY} is revoked")}
    server.script = lambda call: echoes.get(call.number) or scenario.play(call)
    files = scenario.write_files(tmp_path, rows=24)
    results = [mapro("optimize", *files, *server.options(), "--api-key-env", "MY_KEY", "--rounds", 1)]
    [run] = (line["run"] for line in json.loads(mapro("runs", "--json").stdout)["runs"])
    page = tmp_path / "report.html"
    results += [mapro("resume", run), mapro("export", run), mapro("report", run, "--html", page, "--with-rows")]
    assert [result.exit_code for result in results] == [1, 0, 0, 0]
    assert {call.key for call in server.calls} == {KEY}
    assert KEY not in "".join(r.output for r in results) + caplog.text + Path(page).read_text(encoding="utf-8")
    assert KEY.encode() not in stored(workspace)

    assert mapro("knowledge", "list").exit_code == 0
    assert b"MARK0" in stored(workspace)
    assert mapro("delete", run, "--yes").exit_code == 0
    assert b"MARK0" not in stored(workspace)
