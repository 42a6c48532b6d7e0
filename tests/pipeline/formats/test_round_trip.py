import json

import mapro_core
from mapro_core.pipeline.formats.write import export
from mapro_core.runs.workspace import Workspace
from tests.model_server import ModelServer

TASKS = "# Ours\nnote:\n  description: >\n    Read {text}.\nlabel:\n  description: Say what you think.  # weak\n"
FIX = "Reply with one word."


def model(call):
    """The last task is right only once it is told FIX, which is all that the mutator ever suggests."""
    if call.schema:
        fault = {"fault": "It rambles.", "rows": [1, 2, 3, 4], "agent": "label"}
        return json.dumps({"faults": [fault], "edits": [{"find": "you think.", "text": f"you think. {FIX}"}]})
    if "Task: Read" in call.user:
        return "rise" if "rise" in call.user else "fall"
    return ("up" if "rise" in call.user else "down") if FIX in call.user else "Hard to say."


def test_a_crew_is_optimized_and_its_exports_send_what_was_measured(tmp_path):
    (tmp_path / "tasks.yaml").write_text(TASKS, encoding="utf-8")
    rows = tmp_path / "rows.csv"
    rows.write_text("text,target\n" + "".join(f"rise {n},up\nfall {n},down\n" for n in range(24)), encoding="utf-8")
    with ModelServer(model) as server:
        settings = {"base_url": server.base_url(), "max_calls": 400}
        report = mapro_core.optimize(tmp_path / "tasks.yaml", rows, "exact", "openai:tiny", rounds=3, **settings)
        source = Workspace().open(report.run).setup.source
        label = report.prompts["label"]
        assert FIX in label
        edited = export(source, {"label": label}, "crewai")["tasks.yaml"]
        assert edited == TASKS.replace("Say what you think.", label)

        [(name, text)] = export(source, report.prompts, "pipeline").items()
        (tmp_path / name).write_text(text, encoding="utf-8")
        measured = {json.dumps(call.body) for call in server.calls}
        server.calls.clear()
        assert (
            mapro_core.evaluate(tmp_path / name, rows, "exact", "openai:tiny", home=tmp_path / "new", **settings).score
            == 1
        )
        assert len(measured & {json.dumps(call.body) for call in server.calls}) >= 2 * report.test.rows
