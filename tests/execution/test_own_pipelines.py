"""A routed pipeline as its owner runs it: through their code, their tools file and their MCP server."""

import shlex
import sys

import openai
import pytest

from mapro_core.errors import InputError
from mapro_core.execution.executor import PipelineExecutor
from mapro_core.execution.metrics.catalog import make_metric
from mapro_core.execution.own_code import OwnCodeExecutor
from mapro_core.execution.rollout import OUT_OF_TURNS, Rollout, ToolUse, Turn
from mapro_core.execution.routes import branch_shares
from mapro_core.execution.setbacks import setbacks
from mapro_core.execution.tools.mcp_tools import McpTools, server_reference
from mapro_core.execution.tools.python_tools import PythonTools
from tests.execution.scripted import ROWS, ScriptedClient, pipeline_of

DESK = pipeline_of("""
constants: {shop name: Acme}
agents: {router: "Route for {shop_name}.", billing: Bill., final: Polish.}
edges:
  - {from: router, to: billing, when: billing}
  - {from: router, to: final, when: greeting}
  - {from: router, to: __end__, when: spam}
  - [billing, final]
""")
TRIED = {**DESK.prompts, "router": "Route for {shop_name}. Today is {day}."}
METRIC = make_metric("label", ROWS)
SERVER = """
from pathlib import Path
from mcp.server.mcpserver import MCPServer

server = MCPServer("desk")
server.add_tool(lambda: Path("stock.txt").read_text(), name="stock")
server.run()
"""


def play(function, reply="positive"):
    client = ScriptedClient(lambda _: reply)
    return OwnCodeExecutor(DESK, METRIC, client, function).rollout(TRIED, ROWS[0]), client.requests


def test_ask_fills_the_constants_and_leaves_other_placeholders():
    _, [request] = play(lambda prompts, inputs, client: client.ask("router", "Hi"))
    assert request.system == "Route for Acme. Today is {day}."


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        ("Be kind. Route for Bolt.", "Be kind. Route for Bolt. Today is {day}."),
        ("Route for Bolt. Today is Monday.", "Route for Bolt. Today is Monday."),
        ("ROUTE IT", "ROUTE IT"),
    ],
)
def test_ask_tries_the_candidate_where_the_messages_hold_the_starting_prompt(given, sent):
    messages = [{"role": "system", "content": given}, {"role": "user", "content": "Hi"}]
    _, [request] = play(lambda prompts, inputs, client: client.ask("router", messages))
    assert (request.system, request.user) == (sent, "Hi")


def by_own_code(reply):
    def run(prompts, inputs, client):
        paths = {"billing": ["billing", "final"], "greeting": ["final"], "spam": []}
        for agent in paths[client.ask("router", "Hi")]:
            client.ask(agent, "Hi")
        return client.turns

    return play(run, reply)[0]


def by_the_file(reply):
    return PipelineExecutor(DESK, METRIC, ScriptedClient(lambda _: reply)).rollout(DESK.prompts, ROWS[0])


@pytest.mark.parametrize("rollout", [by_own_code, by_the_file])
def test_each_branch_and_way_out_has_its_share_whoever_runs_the_pipeline(rollout):
    replies = ["billing"] * 5 + ["greeting"] * 2 + ["spam"] * 3
    shares = {("router", "billing"): 0.5, ("router", "final"): 0.2, ("router", "__end__"): 0.3}
    assert branch_shares(DESK, list(map(rollout, replies))) == shares


def test_a_look_at_the_list_of_models_is_refused_with_a_reason_and_the_work_goes_on():
    def run(prompts, inputs, client):
        with pytest.raises(openai.NotFoundError, match=r"chat\.completions or messages"):
            openai.OpenAI(base_url=client.base_url, api_key="unused").models.list()
        return client.ask("final", "Hi")

    assert play(run)[0].score == 1


def test_an_mcp_server_starts_again_in_the_folder_where_it_was_named(tmp_path, monkeypatch):
    folder = tmp_path / "my desk"
    folder.mkdir()
    (folder / "desk_server.py").write_text(SERVER, encoding="utf-8")
    (folder / "stock.txt").write_text("7 lamps", encoding="utf-8")
    monkeypatch.chdir(folder)
    stored = server_reference(shlex.join([sys.executable, "-m", "desk_server"]))
    monkeypatch.chdir(tmp_path)
    assert server_reference(stored) == stored
    assert McpTools(stored).call("stock", {}) == "7 lamps"


def test_a_framework_s_tool_object_is_named_as_such(tmp_path):
    file = tmp_path / "tools.py"
    file.write_text("class Wrapped:\n    description = 'Finds.'\n\nlookup = Wrapped()\n", encoding="utf-8")
    with pytest.raises(InputError, match=r"'lookup' .* is a Wrapped, not a function"):
        PythonTools.of_file(str(file), ["lookup"])


def test_a_tool_that_fails_is_a_setback_with_its_first_error():
    broken, fine = ToolUse("lookup", "{}", "Error: NameError.", failed=True), ToolUse("lookup", "{}", "paid")
    turns = [Turn("billing", "Hi", "Sorry", tool_uses=uses) for uses in ((fine, broken, broken), (fine,))]
    [found] = setbacks(Rollout("row", (turn,), "Sorry", 0) for turn in turns)
    assert found.text.startswith("1 row was given an error by a tool (billing). lookup gave “Error: NameError”.")


def test_an_agent_that_never_stops_calling_tools_is_not_said_to_give_an_empty_reply():
    [found] = setbacks([Rollout("row", (Turn("billing", "Hi", "", OUT_OF_TURNS),), "", 0)])
    assert found.text.startswith("1 row was stopped while still calling tools (billing).")
