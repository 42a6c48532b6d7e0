"""A change that a person turned down, and how it is known again under another number or among other words."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property, lru_cache

from mapro_core.search.history import History
from mapro_core.search.prompts.replacements import Replacement, difference, wording
from mapro_core.search.records import Mutation

# Characters. Anything shorter is a word or two, which other mutations may need as well.
LEAST_SENTENCE, LEAST_PHRASE = 8, 24
_ENDS_SENTENCE = re.compile(r"[.!?。！？؟।]\W*$|\n")  # noqa: RUF001
_BETWEEN_SENTENCES = re.compile(r"(?<=\D[.!?؟।])\s|[。！？\n]")  # noqa: RUF001


@dataclass(frozen=True)
class Refusal:
    """`change` may not be made to the agent's prompt. `before` is the prompt for which it was proposed."""

    agent: str
    change: Mutation
    before: str

    def is_twin(self, other: Mutation) -> bool:
        return self._wording == wording(other.replacements) and self.change.model == other.model

    def comes_back(self, other: Mutation, before: str, after: str) -> bool:
        """Whether the other change writes what was refused, even among other words, or deletes what was to stay."""
        if self.is_twin(other) or self._comes_back_in_pieces(other, before, after):
            return True
        (old, new), (removed, added) = self._words, _plain(other)
        if (old, new) == (removed, added):
            return bool(old or new)
        if not new:
            return self._is_statement(old, self.change.old) and old in removed and old not in added
        is_its_own = self._is_statement(new, "".join(r.new for r in self.change.replacements))
        return is_its_own and new not in _words(self.before) and _words(after).count(new) > _words(before).count(new)

    def _comes_back_in_pieces(self, other: Mutation, before: str, after: str) -> bool:
        """Whether the other change completes all that was refused, in any order and beside anything else."""
        sentences, swaps = self._pieces
        if not all(sentence in _words(after) for sentence in sentences):
            return False
        removed, added = _plain(other)
        for (old, new), is_statement in swaps.items():
            is_deleted = is_statement and not new and old in removed and old not in added
            if not (is_deleted or (new in added and any((old, new) in _swaps(r) for r in other.replacements))):
                return False
        return bool(swaps) or not all(sentence in _words(before) for sentence in sentences)

    @cached_property
    def _pieces(self) -> tuple[list[str], dict[tuple[str, str], bool]]:
        """The sentences that it writes, and its other changes of words, each with whether it removes a statement."""
        sentences: list[str] = []
        swaps = {}
        for replacement in self.change.replacements:
            old, new = _words(replacement.old), _words(replacement.new)
            if self._is_statement(new, replacement.new) and new not in _words(self.before):
                written = map(_words, _BETWEEN_SENTENCES.split(replacement.new))
                sentences += (each for each in written if each not in _words(self.before))  # The rest only moved.
            elif old != new:
                swaps[old, new] = self._is_statement(old, replacement.old)
        return sentences, swaps

    @cached_property
    def _wording(self) -> tuple[tuple[str, str], ...]:
        return wording(self.change.replacements)

    @cached_property
    def _words(self) -> tuple[str, str]:
        return _plain(self.change)

    @staticmethod
    def _is_statement(words: str, written: str) -> bool:
        return len(words) >= (LEAST_SENTENCE if _ENDS_SENTENCE.search(written) else LEAST_PHRASE)


def refusal_of(history: History, candidate: int) -> Refusal:
    """What a mutation changes, or how a whole prompt differs from the starting one."""
    found = history.candidates[candidate]
    before = history.candidates[history.start_of(found.agent) if found.parent is None else found.parent].text
    return Refusal(found.agent, found.edit or Mutation("written", difference(before, found.text)), before)


def own_changes(history: History, candidate: int) -> list[int]:
    """The mutations that a candidate adds to its parent, with their other halves. A whole prompt is its own change."""
    parent = history.candidates[candidate].parent
    if parent is None:
        return [candidate]
    added = (mutation for mutation in history.parts[candidate] if mutation not in history.parts[parent])
    return [half for mutation in added for half in history.halves(mutation)]


def _plain(mutation: Mutation) -> tuple[str, str]:
    """The words that it removes and adds."""
    pairs = wording(mutation.replacements)
    return _words(" ".join(old for old, _ in pairs)), _words(" ".join(new for _, new in pairs))


@lru_cache(maxsize=1024)
def _swaps(replacement: Replacement) -> frozenset[tuple[str, str]]:
    """The words that it removes and adds: as a whole, in its first sentence, and at each place that differs."""
    old, new = _words(replacement.old).split(), _words(replacement.new).split()
    opening = _words(_BETWEEN_SENTENCES.split(replacement.new.strip())[0]).split()
    places = SequenceMatcher(None, old, new).get_opcodes() if old and new else []
    within = ((old[a:b], new[c:d]) for kind, a, b, c, d in places if kind != "equal")
    return frozenset((" ".join(removed), " ".join(added)) for removed, added in ((old, new), (old, opening), *within))


@lru_cache(maxsize=1024)
def _words(text: str) -> str:
    """With no punctuation, letter case or list numbers."""
    return " ".join(re.findall(r"\w+", re.sub(r"(?m)^\s*\d+[.)] ", " ", text).casefold()))
