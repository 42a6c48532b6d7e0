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

_MARK = "\0"
_SYSTEM = -1


@dataclass(frozen=True)
class _Found:
    """A prompt at `start:end` of a text. `size` counts the characters that are its own, and not a placeholder's."""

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
        found = {name: each for name in agents if (each := _either(prompts[name], pipeline.prompts[name], text))}
        if not found:
            continue
        # One prompt may hold another, so the longest decides.
        longest = max(each.size for each, _ in found.values())
        agent, *rivals = (name for name, (each, _) in found.items() if each.size == longest)
        if rivals:
            raise InputError(
                f"Your code sent a prompt that agents {agent!r} and {rivals[0]!r} share. Name the agent as the model."
            )
        at, is_candidate = found[agent]
        if is_candidate:
            return agent, call
        written = {name: f"{{{name}}}" for name in placeholders(prompts[agent])} | dict(at.values)
        return agent, _with_text(call, place, text[: at.start] + fill(prompts[agent], written).strip() + text[at.end :])
    if is_named:
        return call.model, call
    raise InputError(
        f"Your code made a call that holds no agent's prompt. It starts {quoted(next(_texts(call))[1] or '')}. "
        "Copy that prompt into the pipeline file word for word, with a {placeholder} for what varies. "
        "Or take the prompt from `prompts`, and name the agent as the model."
    )


def _texts(call: Call) -> Iterator[tuple[int, str]]:
    """Where a prompt may be, the likeliest first."""
    users = [(place, message.text) for place, message in enumerate(call.messages) if message.role == "user"]
    if call.system or not users:
        yield _SYSTEM, call.system
    yield from dict(users[:1] + users[-1:]).items()


def _with_text(call: Call, place: int, text: str) -> Call:
    if place == _SYSTEM:
        return replace(call, system=text)
    messages = list(call.messages)
    messages[place] = replace(messages[place], text=text)
    return replace(call, messages=tuple(messages))


def _described(tool: ToolSpec, prompts: Mapping[str, str]) -> ToolSpec:
    return replace(tool, description=prompts.get(tool_node(tool.name)) or tool.description)


def _either(candidate: str, start: str, text: str) -> tuple[_Found, bool] | None:
    """The longer of the two prompts that the text holds, and whether that is the candidate."""
    found = [(each, prompt is candidate) for prompt in (candidate, start) if (each := _find(prompt, text))]
    return max(found, key=lambda pair: pair[0].size, default=None)


def _find(prompt: str, text: str) -> _Found | None:
    """A placeholder stands for any text. One at either end of the prompt reaches to that end of the message."""
    marked = fill(prompt, {name: f"{_MARK}{name}{_MARK}" for name in placeholders(prompt)}).strip().split(_MARK)
    pieces, names = marked[::2], marked[1::2]
    size, start = sum(map(len, pieces)), text.find(pieces[0])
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
    return _Found(start, end, size, values)
