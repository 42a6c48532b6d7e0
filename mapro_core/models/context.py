"""Notice when a server has dropped part of a request to make it fit, as Ollama does without a word."""

from collections.abc import Callable
from typing import Any

from mapro_core.models.calls import Reply, Request, UnansweredError
from mapro_core.models.cost import tokens_in
from mapro_core.models.prices import FRAMING_TOKENS

SMALLEST_CONTEXT = 256
LONG_REQUEST = 2000  # A lower count than this more likely leaves out cached tokens than shows a cut.
USUAL_CONTEXTS = frozenset(2**power - spare for power in range(11, 18) for spare in (0, 1))


class ServedContext:
    """`loaded` fetches Ollama's list of running models, the only place that gives the context in force."""

    def __init__(self, model: str, loaded: Callable[[], Any]) -> None:
        self.tokens: int | None = None
        self._model = model
        self._loaded = loaded
        self._has_asked = False
        self._counts = True  # Until the server reports more tokens than a request can have.

    def check_request(self, request: Request) -> None:
        if self.tokens and _fewest_tokens(request) > self.tokens:
            raise self._too_long(self.tokens)

    def check_reply(self, request: Request, reply: Reply) -> None:
        read = reply.all_input_tokens
        if not self._has_asked and max(read + reply.output_tokens, tokens_in(request.text)) >= SMALLEST_CONTEXT:
            self.tokens = self._ask()
            self._has_asked = True
        self._counts = self._counts and read <= len(request.text.encode(errors="replace")) + FRAMING_TOKENS
        if self._counts and read >= LONG_REQUEST and _fewest_tokens(request) > read:
            raise self._too_long(self.tokens or read, reply)
        if self.tokens is None:
            if read in USUAL_CONTEXTS and tokens_in(request.text) >= read:
                raise self._too_long(read, reply)
            return
        # Whole turns are dropped first, so a conversation that ends within a turn of the limit may have lost one.
        longest_turn = max((tokens_in(message.text) for message in request.messages[:-1]), default=0)
        if read + max(reply.output_tokens, longest_turn) > self.tokens:
            raise self._too_long(self.tokens, reply)

    def _ask(self) -> int | None:
        names = (self._model, f"{self._model}:latest")
        try:
            return next(int(model["context_length"]) for model in self._loaded()["models"] if model["name"] in names)
        except (LookupError, TypeError, ValueError, StopIteration):
            return None  # Another kind of server.

    def _too_long(self, tokens: int, billed: Reply | None = None) -> UnansweredError:
        return UnansweredError(
            f"The request and its reply do not fit the context of {tokens:,} tokens with which {self._model} is "
            "served, so the server would drop part of the request. On Ollama, raise OLLAMA_CONTEXT_LENGTH.",
            "context",
            billed,
        )


def _fewest_tokens(request: Request) -> int:
    """No token spans two words, and real text does not average eight letters to one."""
    text = request.text
    return max(len(text.split()), sum(map(str.isalnum, text)) // 8)
