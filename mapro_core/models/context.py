"""Notice when a server has dropped part of a request to make it fit, as Ollama does without a word."""

from collections.abc import Callable
from typing import Any

from mapro_core.models.calls import Reply, Request, UnansweredError
from mapro_core.models.cost import tokens_in
from mapro_core.models.prices import FRAMING_TOKENS

SMALLEST_CONTEXT = 256
LONG_REQUEST = 2000  # A lower count than this more likely leaves out cached tokens than shows a cut.
USUAL_CONTEXTS = frozenset(2**power - spare for power in range(11, 18) for spare in (0, 1))
CLEARLY_MORE = 1.02  # times the tokens that were read
MOST_LETTERS_PER_TOKEN = 8  # Real text does not average more.


class ServedContext:
    """`loaded` fetches Ollama's list of running models, the only place that gives the context in force."""

    def __init__(self, model: str, loaded: Callable[[], Any]) -> None:
        self.tokens: int | None = None
        self._model = model
        self._loaded = loaded
        self._has_asked = False
        self._counts_are_sound = True  # Until the server reports more tokens than a request can have.
        self._most_read = 0
        self._guess_at_most_read = 0
        self._least_read_per_guess = 1.0  # the tokens that the server counts for each that `tokens_in` guesses

    def check_request(self, request: Request) -> None:
        if self.tokens and _surely_exceeds(request.text, self.tokens):
            raise self._too_long(self.tokens)

    def check_reply(self, request: Request, reply: Reply) -> None:
        text, read = request.text, reply.all_input_tokens
        guess = tokens_in(text)
        if not self._has_asked and max(read + reply.output_tokens, guess) >= SMALLEST_CONTEXT:
            self.tokens = self._ask()
            self._has_asked = True
        if read > len(text.encode(errors="replace")) + FRAMING_TOKENS:
            self._counts_are_sound = False
        if self._counts_are_sound and read >= LONG_REQUEST and _surely_exceeds(text, read):
            raise self._too_long(self.tokens or read, reply)
        if self.tokens is None:
            if self._is_cut_to_a_usual_size(read, guess):
                raise self._too_long(read, reply)
            return
        # Whole turns are dropped first, so a conversation that ends within a turn of the limit may have lost one.
        longest_turn = max((tokens_in(message.text) for message in request.messages[:-1]), default=0)
        if read + max(reply.output_tokens, longest_turn) > self.tokens:
            raise self._too_long(self.tokens, reply)

    def _is_cut_to_a_usual_size(self, read: int, guess: int) -> bool:
        """A whole request may happen to have 4,096 tokens, so the counts of the others must bear a cut out."""
        is_cut = False
        if read in USUAL_CONTEXTS and read >= self._most_read:
            seems_longer = guess * self._least_read_per_guess > CLEARLY_MORE * read
            shorter, longer = sorted((guess, self._guess_at_most_read))
            count_is_stuck = read == self._most_read and longer > CLEARLY_MORE * shorter
            is_cut = seems_longer or count_is_stuck
        elif read >= SMALLEST_CONTEXT and guess:
            self._least_read_per_guess = min(self._least_read_per_guess, read / guess)
        if read > self._most_read:
            self._most_read, self._guess_at_most_read = read, guess
        return is_cut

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


def _surely_exceeds(text: str, tokens: int) -> bool:
    """No token spans two words."""
    if len(text.split(maxsplit=tokens)) > tokens:
        return True
    most_letters = MOST_LETTERS_PER_TOKEN * tokens
    return len(text) > most_letters and sum(map(str.isalnum, text)) > most_letters
