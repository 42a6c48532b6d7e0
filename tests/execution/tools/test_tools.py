import gc
import json
import os
import shlex
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from mapro_core.data.rows import Splits
from mapro_core.errors import InputError, MaproError
from mapro_core.execution.executor import PipelineExecutor
from mapro_core.execution.metrics.catalog import make_metric
from mapro_core.execution.tools.mcp_tools import McpTools
from mapro_core.execution.tools.python_tools import PythonTools
from mapro_core.execution.tools.source import ToolError
from mapro_core.execution.tools.toolbox import Toolbox
from mapro_core.execution.turns import MOST_TOOL_TURNS
from mapro_core.models.budget import Caps
from mapro_core.models.calls import Reply, ToolCall
from mapro_core.store import tool_results
from mapro_core.store.database import Database
from mapro_core.store.runs import RunStore
from mapro_core.store.tool_results import StoredResults
from tests.execution.scripted import ROWS, ScriptedClient, pipeline_of

PIPELINE = pipeline_of("""
agents: {a: {prompt: A., tools: [lookup]}}
tools:
  lookup:
    description: Finds a <keep>film</keep>.
    parameters: {type: object, properties: {title: {type: string}, year: {type: integer}}}
  erase: {description: Erases a film.}
""")
SERVER = '''
import os
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("films")

@server.tool()
def lookup(title: str) -> str:
    """Finds a film."""
    if title == "crash":
        os._exit(1)
    if title == "pid":
        return str(os.getpid())
    if title != "Up":
        raise ToolError("no such film")
    return "Up is good"

server.run()
'''


def box(function, **options):
    return Toolbox(PIPELINE, [PythonTools({"lookup": function, "erase": function}, "tools.py", "v1")], **options)


def use(toolbox, arguments='{"title": "Up"}', name="lookup"):
    return toolbox.use(ToolCall("c", name, arguments), ["lookup"])


def play(toolbox, script, prompts=PIPELINE.prompts):
    client = ScriptedClient(script)
    return PipelineExecutor(PIPELINE, make_metric("label", ROWS), client, toolbox).rollout(prompts, ROWS[0]), client


def asking(*titles, stop="done"):
    calls = (ToolCall(f"c{n}", "lookup", json.dumps({"title": title})) for n, title in enumerate(titles))
    return Reply("", stop, tool_calls=tuple(calls))


def test_the_agent_gets_each_result_and_the_turn_records_it():
    rollout, client = play(box(lambda title: {"é": title}), lambda r: "positive" if r.later else asking("Up", "Her"))
    assert [(m.role, m.call_id, m.text) for m in client.requests[1].later] == [
        ("assistant", "", ""),
        ("tool", "c0", '{"é":"Up"}'),
        ("tool", "c1", '{"é":"Her"}'),
    ]
    assert rollout.score == 1 and [made.result for made in rollout.turns[0].tool_uses] == ['{"é":"Up"}', '{"é":"Her"}']


def test_the_description_that_is_being_tried_is_sent_and_counts_even_with_no_call():
    for prompts, sent in (({"a": "A."}, "Finds a film."), ({"a": "A.", "tool:lookup": "By title."}, "By title.")):
        rollout, client = play(box(print), lambda _: "positive", prompts)
        assert [tool.description for tool in client.requests[0].tools] == [sent]
        assert rollout.nodes == {"a", "tool:lookup"}


def test_an_agent_that_never_stops_calling_fails_the_row():
    rollout, client = play(box(lambda title: "positive"), lambda _: asking("Up"))
    assert (rollout.score, len(client.requests)) == (0, MOST_TOOL_TURNS + 1)
    assert "still calling tools" in rollout.feedback


def test_a_call_in_a_reply_that_was_cut_off_is_not_made():
    made = []
    rollout, _ = play(box(lambda title: made.append(title)), lambda _: asking("U", stop="cut off"))
    assert (made, rollout.turns[0].stop) == ([], "cut off")


@pytest.mark.parametrize(
    ("name", "arguments", "told"),
    [
        ("erase", "{}", "no tool 'erase'"),
        ("lookup", '{"title": "Up"', "not a JSON object"),
        ("lookup", '["Up"]', "not a JSON object"),
        ("lookup", '{"title": "Up", "really": true}', "no parameter 'really'"),
    ],
)
def test_a_call_that_the_pipeline_does_not_allow_reaches_no_function(name, arguments, told):
    made = []
    result = use(box(lambda **given: made.append(given)), arguments, name)
    assert result.failed and told in result.result and not made


@pytest.mark.parametrize(
    ("function", "told"),
    [
        (lambda title: {}[title], "KeyError: 'Up'"),
        (lambda title: sys.exit(3), "SystemExit: 3"),
        (lambda number: "", "TypeError"),
        (lambda title: "x" * 300_000, "300,000 characters"),
    ],
)
def test_a_tool_that_fails_gives_the_agent_the_error(function, told):
    result = use(box(function))
    assert result.failed and result.result.startswith("Error: ") and told in result.result


def test_a_tool_has_a_time_limit_and_a_pause_does_not_wait_for_it():
    release, pauses = threading.Event(), iter([None])
    assert "no result in 0.05 seconds" in use(box(lambda title: release.wait(), timeout=0.05)).result
    with pytest.raises(StopIteration):
        use(box(lambda title: release.wait(), check_halt=lambda: next(pauses)))
    release.set()


def test_the_same_arguments_are_one_call_in_any_order_and_at_the_same_time():
    made = []
    toolbox = box(lambda **given: made.append(given) or time.sleep(0.05))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda text: use(toolbox, text), ['{"title": "Up", "year": 1}', '{"year":1,"title":"Up"}'] * 4))
    assert len(made) == 1


def test_a_run_keeps_its_results_and_other_work_reuses_only_fresh_ones_that_succeeded(tmp_path, monkeypatch):
    database, made = Database(tmp_path / "workspace.db"), []
    first, second, third = (RunStore(database).create("", "{}", Splits((), (), ()), Caps()) for _ in "123")

    def calls_by(run):
        made.clear()
        toolbox = box(lambda title: made.append(title) or {"Up": "good"}[title], results=StoredResults(database, run))
        assert [use(toolbox, f'{{"title": "{title}"}}').failed for title in ("Up", "Her")] == [False, True]
        return made.copy()

    assert [calls_by(run) for run in (first, first, second)] == [["Up", "Her"], [], ["Her"]]
    monkeypatch.setattr(tool_results, "FRESH_SECONDS", -1)
    assert [calls_by(run) for run in (first, second, third)] == [[], [], ["Up", "Her"]]
    for run in (first, second, third):
        RunStore(database).delete(run)
    assert database.query("SELECT * FROM tool_results") == []


def test_a_file_supplies_what_the_pipeline_leaves_out_and_an_edit_makes_its_results_stale(tmp_path):
    file, results = tmp_path / "tools.py", StoredResults(Database(tmp_path / "workspace.db"))
    pipeline = pipeline_of("agents: {a: {prompt: A., tools: [lookup]}}\ntools: {lookup: {}}")
    for answer in ("one", "two"):
        file.write_text(f'async def lookup(title: str):\n    "Finds it."\n    return "{answer}"', encoding="utf-8")
        toolbox = Toolbox(pipeline, [PythonTools.of_file(str(file))], results)
        assert use(toolbox).result == answer
    [spec] = toolbox.specs(["lookup"], {})
    assert (spec.description, spec.parameters["required"]) == ("Finds it.", ["title"])


@pytest.mark.parametrize(
    ("sources", "message"),
    [([], "--tools FILE.py"), ([PythonTools({"look_up": print}, "t.py")], "no tool 'lookup' in t.py.*'look_up'")],
)
def test_a_tool_that_nothing_supplies_is_refused_before_any_call(sources, message):
    with pytest.raises(InputError, match=message):
        play(Toolbox(PIPELINE, sources), None)


@pytest.fixture
def server(tmp_path):
    (tmp_path / "server.py").write_text(SERVER, encoding="utf-8")
    return shlex.join([sys.executable, str(tmp_path / "server.py")])


def test_an_mcp_server_supplies_tools_and_ends_with_its_source(server):
    source = McpTools(server)
    assert source.spec("lookup").description == "Finds a film."
    assert use(Toolbox(PIPELINE, [source])).result == "Up is good"
    with pytest.raises(ToolError, match="no such film"):
        source.call("lookup", {"title": "Her"})
    process = int(source.call("lookup", {"title": "pid"}))
    del source
    gc.collect()
    with pytest.raises(ProcessLookupError):
        os.kill(process, 0)


def test_an_mcp_server_that_dies_stops_the_work_and_is_not_held_against_the_prompt(server):
    with pytest.raises(MaproError, match=r"connection to the MCP server .* was lost"):
        play(Toolbox(PIPELINE, [McpTools(server)]), lambda _: asking("crash"))


@pytest.mark.parametrize(
    ("command", "message"),
    [("./absent-program", "No such file"), (shlex.join([sys.executable, "-c", "import absent"]), "No module named")],
)
def test_an_mcp_server_that_does_not_start_is_explained(command, message):
    with pytest.raises(InputError, match=message):
        McpTools(command).names()
