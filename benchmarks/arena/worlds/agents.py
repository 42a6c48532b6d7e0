"""Simulated agents. They do what their prompts state, a little imperfectly, with the facts that they are sent."""

from collections.abc import Sequence

from benchmarks.arena.worlds.rulebook import UNREADABLE, Rulebook, rulebook
from benchmarks.arena.worlds.tickets import TOPIC_DESKS, Facts, facts_in, luck
from benchmarks.arena.worlds.world import ROUTER, World

HARD_ROWS = 0.03  # are routed wrongly under any prompt
FOLLOWS_SUGGESTION = 0.9
EXAMPLE_TEACHES = 0.6  # of the rows of its own kind, for each example
MISREADS = {(False, False): 0.35, (True, True): 0.0, (True, False): 0.65, (False, True): 0.65}
"""Where the format matters: by whether the note is in fields, and whether the router expects that."""

START_MARKS, USUAL_MARKS, RARE_MARKS, RARE_SHARE = 90, 100, 0, 0.1
"""In the skewed world any other prompt gains a little on most rows and loses much on a few. The mean stays 90."""

_SIGN_OFFS = ("Over to you.", "Please take it from here.", "That is all I have.")
_WORKING = "I went through the handbook and weighed each of its sections against this case. "


class Agents:
    """An agent knows its job by its prompt's first line, which every simulated rewrite keeps."""

    def __init__(self, world: World, seed: int) -> None:
        self._world = world
        self._seed = seed
        self._policy = world.policy(seed)
        self._starts = {seat.name: rulebook(world.prompt(seat)) for seat in world.seats}
        self._working = _WORKING * (world.reply_words // len(_WORKING.split()))

    def answer(self, messages: Sequence[str], draw: int) -> str:
        prompt, message = messages[0], messages[-1]
        book, facts = rulebook(prompt), facts_in(message)
        whim = luck(self._seed, book.digest, message, draw)
        if f"You are the {ROUTER} " not in prompt:
            obeyed = self._starts["reader"] if self._world.control else book
            return self._working + _note(obeyed, facts, whim)
        if self._world.control:
            return self._control_reply(book, facts, whim)
        misreads = MISREADS["Topic:" in message, book.reads_fields]
        if self._world.format_matters and self._luck("format", facts) < misreads:
            return UNREADABLE
        desk = self._desk(book, facts)
        if whim < self._world.churn or self._luck("hard", facts) < HARD_ROWS:
            desk = self._other_than(desk, facts)
        return self._working + desk

    def _desk(self, book: Rulebook, facts: Facts) -> str:
        if desk := book.specific(facts):
            return desk
        for subject in (facts.flag, facts.topic):
            for place, desk in enumerate(book.examples.get(subject, ())):
                if self._luck(f"example {place}", facts) < EXAMPLE_TEACHES:
                    return desk
        if facts.suggestion and self._luck("suggestion", facts) < FOLLOWS_SUGGESTION:
            return facts.suggestion
        return book.general(facts) or TOPIC_DESKS[0]

    def _control_reply(self, book: Rulebook, facts: Facts, whim: float) -> str:
        start = self._starts[ROUTER]
        if self._world.control == "steady":
            return start.general(facts)
        if self._world.control == "coin":
            right = self._policy[facts.topic]
            return right if whim < 0.5 else self._other_than(right, facts)
        marks = RARE_MARKS if whim < RARE_SHARE else USUAL_MARKS
        return f"{start.general(facts)}. Marks: {START_MARKS if book.digest == start.digest else marks}"

    def _other_than(self, desk: str, facts: Facts) -> str:
        others = [other for other in TOPIC_DESKS if other != desk]
        return others[int(self._luck("other", facts) * len(others))]

    def _luck(self, matter: str, facts: Facts) -> float:
        """The same for a ticket under every prompt."""
        return luck(self._seed, matter, facts.reference)


def _note(book: Rulebook, facts: Facts, whim: float) -> str:
    """A routing rule works in any agent's prompt: the note then suggests a desk, and later notes repeat that."""
    if book.writes_fields:
        parts = [f"Reference: #{facts.reference}; Topic: {facts.topic}; Tone: {facts.tone}."]
    else:
        parts = [f"In #{facts.reference} a {facts.tone} customer asks about a {facts.topic}."]
    if facts.flag in book.passed:
        parts.append(f"They mention a {facts.flag}.")
    if desk := book.specific(facts) or facts.suggestion or book.general(facts):
        parts.append(f"Suggested desk: {desk}.")
    return " ".join([*parts, _SIGN_OFFS[int(whim * len(_SIGN_OFFS))]])
