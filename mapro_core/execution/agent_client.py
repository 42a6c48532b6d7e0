"""What the user's own function is offered for one row. Its calls are cached, counted and capped like any other."""

import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextvars import copy_context
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from mapro_core.data.rows import Row, digest
from mapro_core.errors import InputError
from mapro_core.execution import functions
from mapro_core.execution.loopback.call import Call
from mapro_core.execution.loopback.openai_form import read_messages
from mapro_core.execution.loopback.prompts import with_candidates
from mapro_core.execution.loopback.server import Loopback
from mapro_core.execution.rollout import ToolUse, Turn
from mapro_core.execution.tools.python_tools import PythonTools
from mapro_core.execution.tools.toolbox import Toolbox
from mapro_core.execution.turns import agent_request, redraw_offset, take_turn, turn_of, wants_tools
from mapro_core.models.calls import Client, Message, Reply, Request, ToolCall
from mapro_core.pipeline.checks import suggestion
from mapro_core.pipeline.conversations import whole_text
from mapro_core.pipeline.graph import Pipeline
from mapro_core.pipeline.requests import row_text
from mapro_core.pipeline.template import fill, placeholder_name

Tools = Mapping[str, functions.Function] | Iterable[functions.Function]


@dataclass(frozen=True)
class Shared:
    """What the clients of all rows share."""

    pipeline: Pipeline
    client: Client
    toolbox: Toolbox
    loopback: Loopback


class _OpenTurn(NamedTuple):
    """A turn that waits for the code to hand back its tools' results: its place in `turns`, and its last reply."""

    place: int
    reply: Reply


class AgentClient:
    def __init__(self, shared: Shared, prompts: Mapping[str, str], row: Row, redrawn: Collection[str] = ()) -> None:
        self.redrawn = redrawn
        self.turns: list[Turn] = []
        self.errors: list[Exception] = []
        self._context = copy_context()  # The function may ask from threads of its own, which must share the bill.
        self._shared = shared
        self._prompts = prompts
        self._row = row
        self._lock = threading.Lock()
        self._asked: Counter[tuple[str | None, str, tuple[Message, ...]]] = Counter()
        self._url: str | None = None
        self._open_turns: dict[tuple[str, str | None], _OpenTurn] = {}  # by agent and a tool call's id

    @property
    def messages(self) -> list[dict[str, str]]:
        """The row as chat messages: its conversation, or one turn of the user's."""
        earlier = ({"role": turn.role, "content": turn.text} for turn in self._row.earlier)
        return [*earlier, {"role": "user", "content": row_text(self._row.inputs)}]

    @property
    def base_url(self) -> str:
        """For the OpenAI or the Anthropic SDK, or anything built on them. It works until the function returns."""
        with self._lock:
            self._url = self._url or self._shared.loopback.open(self)
            return self._url

    def ask(
        self, agent: str, text: str | Sequence[dict[str, Any]], *, system: str | None = None, tools: Tools | None = None
    ) -> str:
        """The agent's reply to a text or to chat messages, once it has called the tools that it wants.

        The system message is its prompt with the constants filled, unless you give one made from that. `tools` are
        functions, in place of those that the pipeline file gives the agent.
        """
        check_known(self._shared.pipeline, agent)
        call = self._call(agent, text, system)
        toolbox, names = self._shared.toolbox, self._shared.pipeline.agent(agent).tools
        if tools is not None:
            given = tools if isinstance(tools, Mapping) else {functions.name_of(tool): tool for tool in tools}
            toolbox = toolbox.with_source(PythonTools(given, "your function"), digest([self._row.id, agent]))
            names = tuple(given)
        request = self._request(agent, replace(call, tools=toolbox.specs(names, self._prompts)))
        turn = self._through_gate(take_turn, self._shared.client, request, toolbox)
        with self._lock:
            self.turns.append(turn)
        return str(turn.output)

    def answer(self, call: Call) -> Reply:
        """Answer a call to `base_url`. The calls by which the code hands back its tools' results make one turn."""
        agent, call = with_candidates(self._shared.pipeline, self._prompts, call)
        request = self._request(agent, replace(call, messages=tuple(self._as_sent(agent, m) for m in call.messages)))
        reply = _as_asked(call, self._through_gate(self._shared.client.ask, request))
        turn = turn_of(request, [reply], _uses(request.later))
        self._record(turn, reply, answered_call=request.later[-1].call_id if request.later else None)
        if call.forced and reply.stop == "done":
            made = ToolCall(f"call_{digest([agent, reply.text])}", call.forced.name, reply.text)
            return replace(reply, text="", tool_calls=(made,))
        return reply

    def fail(self, error: Exception) -> None:
        self.errors.append(error)

    def close(self) -> None:
        if self._url:
            self._shared.loopback.close(self._url)

    def _record(self, turn: Turn, reply: Reply, answered_call: str | None) -> None:
        """A request that hands back a tool's result replaces the turn that called the tool."""
        with self._lock:
            if open_turn := self._open_turns.get((turn.agent, answered_call)):
                place = open_turn.place
                self.turns[place] = turn
            else:
                place = len(self.turns)
                self.turns.append(turn)
            for made in reply.tool_calls:
                self._open_turns[turn.agent, made.id] = _OpenTurn(place, reply)

    def _call(self, agent: str, text: str | Sequence[dict[str, Any]], system: str | None) -> Call:
        """A system message among the messages may hold the starting prompt, which gives way to the one being tried."""
        pipeline = self._shared.pipeline
        listed_system, messages = self._read(text)
        if system is not None:
            return Call(system, messages)
        if listed_system:
            return with_candidates(pipeline, self._prompts, Call(listed_system, messages, model=agent))[1]
        constants = {placeholder_name(name): value for name, value in pipeline.constants.items()}
        return Call(fill(self._prompts[agent], constants), messages)

    def _read(self, text: str | Sequence[dict[str, Any]]) -> tuple[str, tuple[Message, ...]]:
        """The text of the row's own conversation is sent as its turns."""
        if isinstance(text, str) and not (self._row.earlier and text == whole_text(self._row)):
            return "", (Message("user", text),)
        try:
            return read_messages(self.messages if isinstance(text, str) else text)
        except (KeyError, TypeError, AttributeError):
            raise InputError(
                f"client.ask was given {text!r:.80}. Give a text, or a list of messages with a role and a content."
            ) from None

    def _request(self, agent: str, call: Call) -> Request:
        """The same request a second time in one rollout gets a reply of its own."""
        request = call.request(agent_request(self._shared.pipeline.agent(agent), "", ""))
        key = agent, request.system, request.messages
        offset = redraw_offset(agent, (tool.name for tool in call.tools), self.redrawn)
        with self._lock:
            times_before = self._asked[key]
            self._asked[key] += 1
        return replace(request, draw=times_before + offset)

    def _through_gate(self, work: Callable[..., Any], *arguments: object) -> Any:
        try:
            return self._context.copy().run(work, *arguments)
        except Exception as error:
            self.fail(error)
            raise

    def _as_sent(self, agent: str, message: Message) -> Message:
        """A model that thinks between tool calls needs its turn back whole, and the code was not given all of it."""
        open_turn = self._open_turns.get((agent, message.tool_calls[0].id)) if message.tool_calls else None
        if open_turn and _names(open_turn.reply.tool_calls) == _names(message.tool_calls):
            return replace(message, native=open_turn.reply.native)
        return message


def check_known(pipeline: Pipeline, agent: str) -> None:
    if agent not in pipeline.prompts:
        raise InputError(
            f"Your function names {agent!r}, which is not an agent of the pipeline. "
            + suggestion(str(agent), pipeline.names)
        )


def _names(calls: Iterable[ToolCall]) -> list[str]:
    return [call.name for call in calls]


def _as_asked(call: Call, reply: Reply) -> Reply:
    """Stop sequences are not sent to the model, so the reply is cut here."""
    ends = [end for stop in call.stops if stop and (end := reply.text.find(stop)) >= 0]
    if ends:
        return replace(reply, text=reply.text[: min(ends)], stop="done", tool_calls=())
    return reply if wants_tools(reply) else replace(reply, tool_calls=())


def _uses(messages: Sequence[Message]) -> list[ToolUse]:
    """Some servers give each reply's calls the same ids, so a result goes with the latest call that has its id."""
    calls: dict[str, ToolCall] = {}
    uses = []
    for message in messages:
        calls.update((made.id, made) for made in message.tool_calls)
        if message.role == "tool" and (made := calls.get(message.call_id)):
            uses.append(ToolUse(made.name, made.arguments, message.text))
    return uses
