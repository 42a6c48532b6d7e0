"""What a run is given of the knowledge base, and the text that this rules out."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from mapro_core.search.records import Estimate

_END_OF_STATEMENT = re.compile(r"[.!?:;\n\u3002\u061f\u0964]")
_LIST_NUMBER = re.compile(r"^[ \t]*\d+[.)](?=\s)", re.MULTILINE)
_WORD = re.compile(r"[^\s!-/:-@\[-`{-~\u2010-\u2027\u3001]+")


@dataclass(frozen=True)
class FittedRefinement:
    """A refinement as a run has it: a text for these `agents`, a text to `avoid`, or one that was `retired`.

    `when` is the fault that it answers, and `names` are what the mutator has called it. One `needs_fitting`
    by the mutator if it was learned on another pipeline, or by rewriting a passage. `prior` is its effect on the score
    in earlier runs. `wordings` are the other texts that are ruled out with this one.
    """

    id: str
    text: str
    agents: tuple[str, ...]
    avoid: bool = False
    prior: Estimate | None = None
    when: str = ""
    names: tuple[str, ...] = ()
    needs_fitting: bool = False
    retired: bool = False
    wordings: tuple[str, ...] = ()

    @property
    def is_advice(self) -> bool:
        return not (self.avoid or self.retired)

    @property
    def name(self) -> str:
        return self.names[0] if self.names else self.id


def objection_to_ruled_out(refinements: Iterable[FittedRefinement], agent: str, before: str, after: str) -> str | None:
    """A prompt may keep such a text if it had it already."""
    for entry in refinements:
        if entry.is_advice or agent not in entry.agents:
            continue
        if any(_has_all_of(after, text) and not _has_all_of(before, text) for text in (entry.text, *entry.wordings)):
            return f"it adds a text that the knowledge base {'has retired' if entry.retired else 'says to avoid'}"
    return None


def states(prompt: str, text: str) -> bool:
    """Whether the prompt holds the text as whole statements, so "Do not be brief" does not state "Be brief"."""
    return _statements(text) in _statements(prompt)


def _has_all_of(prompt: str, text: str) -> bool:
    """Its statements in any order, and with others between them."""
    return set(_statements(text).split("|")) <= set(_statements(prompt).split("|"))


@lru_cache(maxsize=4096)
def _statements(text: str) -> str:
    plain = _LIST_NUMBER.sub("", unicodedata.normalize("NFKC", text).casefold())
    statements = (" ".join(_WORD.findall(part)) for part in _END_OF_STATEMENT.split(plain))
    return "|" + "|".join(filter(None, statements)) + "|"
