"""One turn of an agent: its request, and the calls to tools that follow until it answers."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from mapro_core.data.rows import ChatTurn
from mapro_core.execution.rollout import OUT_OF_TURNS, REDRAW, ToolUse, Turn
from mapro_core.execution.tools.toolbox import Toolbox
from mapro_core.models.calls import Client, Message, Reply, Request
from mapro_core.pipeline.graph import Agent
from mapro_core.pipeline.tools import tool_node

MOST_TOOL_TURNS = 8  # Each is one more model call, which reads all that came before it.


def agent_request(agent: Agent, system: str, user: str, draw: int = 0, earlier: Iterable[ChatTurn] = ()) -> Request:
    """The request of one turn, with the settings that the agent declares."""
    return Request(
        "agent",
        system,
        user,
        agent.max_tokens or Request.max_tokens,
        agent.temperature,
        agent.schema,
        agent.name,
        draw,
        earlier=tuple(Message(turn.role, turn.text) for turn in earlier),
        effort=agent.effort,
    )


def redraw_offset(agent: str, tools: Iterable[str], redrawn: Collection[str]) -> int:
    """What to add to a request's `draw`, so that it is sent again if the agent or one of its tools is `redrawn`."""
    nodes = (agent, *map(tool_node, tools))
    return REDRAW if any(node in redrawn for node in nodes) else 0


def take_turn(client: Client, request: Request, toolbox: Toolbox) -> Turn:
    """Ask, and give the agent the result of each tool that it calls."""
    offered = [tool.name for tool in request.tools]
    replies = [client.ask(request)]
    uses: list[ToolUse] = []
    while offered and wants_tools(reply := replies[-1]):
        if len(replies) > MOST_TOOL_TURNS:
            return replace(turn_of(request, replies, uses), stop=OUT_OF_TURNS)
        results = []
        for call in reply.tool_calls:
            uses.append(toolbox.use(call, offered))
            results.append(Message("tool", uses[-1].result, call_id=call.id))
        request = replace(request, later=(*request.later, reply.as_message(), *results))
        replies.append(client.ask(request))
    return turn_of(request, replies, uses)


def wants_tools(reply: Reply) -> bool:
    """A call in a reply that was cut off may lack some of its arguments, so it is not made."""
    return bool(reply.tool_calls) and reply.stop == "done"


def turn_of(request: Request, replies: list[Reply], uses: Iterable[ToolUse] = ()) -> Turn:
    last = replies[-1]
    return Turn(
        request.agent or "",
        request.user,
        last.text,
        last.stop,
        thinking="\n\n".join(reply.thinking for reply in replies if reply.thinking),
        refusal=last.refusal,
        tool_uses=tuple(uses),
        offered=tuple(tool_node(tool.name) for tool in request.tools),
    )
