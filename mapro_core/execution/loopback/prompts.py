"""Tell whose call it is by the prompt in it, and put the prompt that is being tried in its place."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from mapro_core.errors import InputError
from mapro_core.execution.loopback.call import Call
from mapro_core.execution.metrics.verdict import quoted
from mapro_core.models.calls import ToolSpec
from mapro_core.pipeline.graph import Pipeline
from mapro_core.pipeline.template import fill, placeholders
from mapro_core.pipeline.tools import tool_node

_MARK = "\0"  # No prompt holds it, so it can stand around each placeholder.
_SYSTEM = -1  # in place of the number of a message


@dataclass(frozen=True)
class _Found:
    """A prompt at `start:end` of a text. `size` counts the characters that are its own, and not a placeholder's."""

    prompt: str
    start: int
    end: int
    size: int
    values: Mapping[str, str]


def with_candidates(pipeline: Pipeline, prompts: Mapping[str, str], call: Call) -> tuple[str, Call]:
    """The agent, and the call to send. The code may hold the starting prompt, or take the one that it is given."""
    is_named = call.model in pipeline.prompts
    agents = [call.model] if is_named else [name for name, prompt in pipeline.prompts.items() if prompt]
    call = replace(call, tools=tuple(_described(tool, prompts) for tool in call.tools))
    for place, text in _texts(call):
        found = {}
        for name in agents:
            if either := _longer(_find(prompts[name], text), _find(pipeline.prompts[name], text)):
                found[name] = either
        if found:
            agent = _owner(found)
            if found[agent].prompt == prompts[agent]:
                return agent, call
            return agent, _with_text(call, place, _replaced(text, found[agent], prompts[agent]))
    if is_named:
        return call.model, call
    _, first_text = next(_texts(call))
    raise InputError(
        f"Your code made a call that holds no agent's prompt. It starts {quoted(first_text)}. "
        "Copy that prompt into the pipeline file word for word, with a {placeholder} for what varies. "
        "Or take the prompt from `prompts`, and name the agent as the model."
    )


def _owner(found: Mapping[str, _Found]) -> str:
    """One prompt may hold another, so the longest decides."""
    longest = max(each.size for each in found.values())
    agent, *others = (name for name, each in found.items() if each.size == longest)
    if others:
        raise InputError(
            f"Your code sent a prompt that agents {agent!r} and {others[0]!r} share. Name the agent as the model."
        )
    return agent


def _replaced(text: str, found: _Found, candidate: str) -> str:
    """The candidate's placeholders get what stood in those of the prompt that was found. Any others stay."""
    values = {name: f"{{{name}}}" for name in placeholders(candidate)} | dict(found.values)
    return text[: found.start] + fill(candidate, values).strip() + text[found.end :]


def _texts(call: Call) -> Iterator[tuple[int, str]]:
    """Where a prompt may be, the likeliest first."""
    users = [(place, message.text) for place, message in enumerate(call.messages) if message.role == "user"]
    if call.system or not users:
        yield _SYSTEM, call.system
    if users:
        yield users[0]
    if len(users) > 1:
        yield users[-1]


def _with_text(call: Call, place: int, text: str) -> Call:
    if place == _SYSTEM:
        return replace(call, system=text)
    messages = list(call.messages)
    messages[place] = replace(messages[place], text=text)
    return replace(call, messages=tuple(messages))


def _described(tool: ToolSpec, prompts: Mapping[str, str]) -> ToolSpec:
    return replace(tool, description=prompts.get(tool_node(tool.name)) or tool.description)


def _longer(candidate: _Found | None, start: _Found | None) -> _Found | None:
    """On a tie it is the candidate."""
    return max(filter(None, (candidate, start)), key=lambda found: found.size, default=None)


def _find(prompt: str, text: str) -> _Found | None:
    """A placeholder stands for any text. One at either end of the prompt reaches to that end of the message."""
    marked = fill(prompt, {name: f"{_MARK}{name}{_MARK}" for name in placeholders(prompt)}).strip().split(_MARK)
    pieces, names = marked[::2], marked[1::2]
    size = sum(map(len, pieces))
    start = text.find(pieces[0])
    if not size or start < 0:
        return None
    end, values = start + len(pieces[0]), {}
    for number, (name, piece) in enumerate(zip(names, pieces[1:], strict=True), 1):
        # A row may hold the prompt's closing words, such as a full stop, so those are looked for from the end.
        at = text.rfind(piece, end) if number == len(names) else text.find(piece, end)
        if at < 0:
            return None
        values[name] = text[end:at]
        end = at + len(piece)
    return _Found(prompt, start, end, size, values)
