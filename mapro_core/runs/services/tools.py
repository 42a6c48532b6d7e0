"""Give a set-up's agents their tools, and say beforehand that those will be called."""

from collections.abc import Callable, Mapping
from pathlib import Path

from mapro_core.execution import functions
from mapro_core.execution.tools.mcp_tools import McpTools, is_url, server_reference
from mapro_core.execution.tools.python_tools import PythonTools
from mapro_core.execution.tools.source import ToolSource
from mapro_core.execution.tools.toolbox import Toolbox, used_tools
from mapro_core.pipeline.checks import listed
from mapro_core.runs.samples import samples
from mapro_core.runs.setup import Setup
from mapro_core.store.database import Database
from mapro_core.store.tool_results import StoredResults

MCP = "mcp:"


def tools_reference(source: str) -> str:
    """An entry of `Setup.tools` that means the same from any folder."""
    if source.startswith(MCP) or is_url(source):
        return MCP + server_reference(source.removeprefix(MCP))
    return str(Path(source).expanduser().resolve())


def toolbox_for(
    setup: Setup,
    passed: Mapping[str, functions.Function],
    check_halt: Callable[[], None] = lambda: None,
    database: Database | None = None,
    run: str | None = None,
) -> Toolbox:
    """`passed` are the functions that Python gave. No server is started until a tool is needed."""
    sources: list[ToolSource] = [PythonTools(passed, "the functions passed as tools")] if passed else []
    for source in _named_sources(setup):
        if source.startswith(MCP) or is_url(source):
            sources.append(McpTools(source.removeprefix(MCP)))
        else:
            sources.append(PythonTools.of_file(source, used_tools(setup.pipeline)))
    results = StoredResults(database, run) if database else None
    toolbox = Toolbox(setup.pipeline, sources, results, setup.tool_timeout, check_halt)
    if not setup.executor and not any(isinstance(source, McpTools) for source in sources):
        toolbox.check()
    return toolbox


def _named_sources(setup: Setup) -> tuple[str, ...]:
    """The practice model plays only the samples, so it needs no file named: it gets the one that ships with them."""
    if not used_tools(setup.pipeline):
        return ()
    if setup.simulated and not setup.tools:
        return tuple(str(found.tools) for found in samples() if found.practice and found.tools)
    return setup.tools


def tools_notice(setup: Setup, rollouts: float) -> str | None:
    """What to say before work that will take about so many rollouts."""
    if not (tools := used_tools(setup.pipeline)):
        return None
    cached = "" if setup.executor else "A call with the same arguments is not repeated. "
    often = f"{round(rollouts):,} times" if round(rollouts) > 1 else "once"
    return (
        f"The tools will really be called ({listed(tools)}), with arguments that a model writes: about "
        f"{often} if each rollout makes one call. {cached}"
        "Give test versions of any tool that sends, pays or deletes."
    )
