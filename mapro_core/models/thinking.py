"""Keep a model's thinking apart from its answer, and give it room beyond the answer's own limit."""

import re
from dataclasses import replace

from mapro_core.models.calls import Provider, Reply, Request, Role
from mapro_core.models.cost import tokens_in

USUAL_ROOM = 4096
LARGE_ROOM = 16_384

_TAGS = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",
    "<reasoning>": "</reasoning>",
    "[THINK]": "[/THINK]",
    "<seed:think>": "</seed:think>",
    "◁think▷": "◁/think▷",
    "<|channel>thought": "<channel|>",
    "<|channel|>analysis": "<|channel|>final<|message|>",
}
_OPENING = re.compile(rf"\s*({'|'.join(map(re.escape, _TAGS))})", re.IGNORECASE)
_MUSING = re.compile(r"\s*(?:Okay|Alright|Hmm|Let me|Let's see|We need to|The user|First, I need)\b")
_DATA = ("{", "[", '"', "`")  # A reply that starts so is JSON or code, in which a tag is only text.


def split_thinking(text: str, asked: str = "") -> tuple[str, str]:
    """The thinking with which a text opens, and the rest. A block that never closes is all thinking.

    Some servers write the opening <think> themselves, so that only its end shows. Any other tag is the prompt's own
    format, and part of the answer, if the request that was `asked` mentions it.
    """
    thoughts, place = [], 0
    while opening := _OPENING.match(text, place):
        tag = next(tag for tag in _TAGS if tag.casefold() == opening[1].casefold())
        if tag != "<think>" and opening[1] in asked:
            break
        closing = re.compile(rf"{re.escape(_TAGS[tag])}\s*|\Z", re.IGNORECASE).search(text, opening.end())
        assert closing
        thoughts.append(text[opening.end() : closing.start()].strip())
        place = closing.end()
    if thoughts:
        return "\n\n".join(thoughts), text[place:]
    return _split_at_closing_tag(text, asked)


def _split_at_closing_tag(text: str, asked: str) -> tuple[str, str]:
    """For a text that opens with no tag: the thinking ends at </think>, and may begin after a first line."""
    thought, closed, rest = text.partition("</think>")
    if not closed or closed in asked or text.lstrip().startswith(_DATA) or "```" in thought.partition("<think>")[0]:
        return "", text
    if "<think>" not in thought:
        return thought.strip(), rest.lstrip()
    lead, on_its_own_line, thought = thought.partition("\n<think>")
    return (thought.strip(), f"{lead}\n{rest.lstrip()}") if on_its_own_line else ("", text)


def set_apart(reply: Reply, request: Request) -> Reply:
    """Move any thinking in the reply's text to its `thinking`."""
    thinking, text = split_thinking(reply.text, request.text)
    return reply if text == reply.text else replace(reply, text=text, thinking=reply.thinking or thinking)


def has_thought(reply: Reply) -> bool:
    """Some servers hide thinking altogether. No token is shorter than a byte, so it shows in a reply at its limit."""
    if reply.thinking or reply.thinking_tokens:
        return True
    if reply.stop != "cut off" or reply.tool_calls:
        return False
    return not reply.text.strip() or len(reply.text.encode(errors="replace")) < reply.output_tokens


def answer_tokens(reply: Reply) -> int:
    """Where the provider does not count thinking apart this is a guess, which errs low."""
    if reply.thinking_tokens:
        return min(reply.output_tokens - reply.thinking_tokens, len(reply.text.encode(errors="replace")))
    if not (reply.output_tokens and reply.text):
        return tokens_in(reply.text)
    share = len(reply.text) / (len(reply.text) + len(reply.thinking))
    return min(round(reply.output_tokens * share), tokens_in(reply.text))


def lacked_room(reply: Reply, room: int) -> bool:
    """Whether the reply was cut off because its thinking took tokens that were meant for the answer."""
    if reply.stop != "cut off" or not has_thought(reply):
        return False
    has_answer = bool(reply.text.strip() or reply.tool_calls)
    return not has_answer or not room or reply.output_tokens - answer_tokens(reply) > room


def held_to_limit(reply: Reply, request: Request) -> Reply:
    """An agent's answer may not spill into the room that its thinking left unused."""
    tokens, limit = answer_tokens(reply), request.max_tokens - request.room
    if request.role != "agent" or reply.tool_calls or reply.stop == "refused" or tokens <= limit:
        return reply
    return replace(reply, text=reply.text[: len(reply.text) * limit // tokens], stop="cut off")


def room_needed(provider: Provider, request: Request, reply: Reply) -> int:
    """The room that this reply took. It is the same whether the reply was sent for or cached."""
    foreseen = _foreseen(provider, request)
    if not has_thought(reply):
        return foreseen
    thought_long = reply.stop == "done" and reply.output_tokens - answer_tokens(reply) > USUAL_ROOM
    return max(foreseen, LARGE_ROOM if thought_long else USUAL_ROOM)


def next_room(room: int) -> int | None:
    """What to try when so much was too little."""
    return next((more for more in (USUAL_ROOM, LARGE_ROOM) if more > room), None)


class Rooms:
    """The tokens that each model gets for thinking, learned from its replies.

    A model gets none until it has been seen to think, so that the server holds a plain model to the limit, and the cap
    need not set money aside for thinking that never comes.
    """

    def __init__(self) -> None:
        self._needed: dict[tuple[str, Role], int] = {}
        self._plain: set[str] = set()

    def may_be_thinking(self, provider: Provider, reply: Reply, room: int) -> bool:
        """Where the server writes the opening <think> itself, thinking that is cut off has no tag to show it.

        So a cut-off reply that starts as thinking does is tried with room, until the model is known to be plain.
        """
        if has_thought(reply):
            return False
        if room or reply.stop == "done":
            self._plain.add(provider.identity)
        return reply.stop == "cut off" and provider.identity not in self._plain and bool(_MUSING.match(reply.text))

    def first(self, provider: Provider, request: Request) -> int:
        return max(_foreseen(provider, request), self._needed.get((provider.identity, request.role), 0))

    def learn(self, provider: Provider, request: Request, reply: Reply) -> None:
        if has_thought(reply):
            needed = max(room_needed(provider, request, reply), self.first(provider, request))
            self._needed[provider.identity, request.role] = needed


def _foreseen(provider: Provider, request: Request) -> int:
    effort = request.effort or getattr(provider, "effort", None)
    if effort == "high":
        return LARGE_ROOM
    # An adviser's request is long, so finding out by sending it twice would be dear.
    is_likely = request.role != "agent" and getattr(provider, "likely_thinks", False)
    if effort in ("low", "medium") or (is_likely and effort is None):
        return USUAL_ROOM
    return 0
