"""Each entry and suggestion of a base, together with its evidence."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from mapro_core.knowledge.evidence import RECURRING, Evidence, Seen, unwanted, weigh
from mapro_core.knowledge.meaning import meaning_of
from mapro_core.knowledge.records import Base, Entry, wording_of


@dataclass(frozen=True)
class Lesson:
    """`seen` holds real and simulated sightings alike; evidence is only ever drawn from one kind."""

    entry: Entry
    seen: tuple[Seen, ...]

    def seen_in(self, simulated: bool) -> list[Seen]:
        return [each for each in self.seen if each.harvest.simulated == simulated]

    def evidence(self, simulated: bool) -> Evidence:
        return self._evidence[simulated]

    @property
    def recurs(self) -> bool:
        return len(self.seen) >= RECURRING and any(each.recurrence >= RECURRING for each in self._evidence)

    @property
    def current(self) -> bool:
        """Whether it is worth a person's attention: not retired, and either touched by a person or recurring."""
        return self.entry.status != "retired" and (bool(self.entry.revisions) or self.recurs)

    def matches(self, query: str) -> bool:
        """Whether each word of the query is in a wording, or the name of a tag, role, task or model."""
        return all(word in self._searched for word in query.casefold().split())

    @cached_property
    def _searched(self) -> str:
        entry = self.entry
        met = {part for _, run, s in self.seen for part in (s.text, s.agent, s.model, run.task)}
        return " ".join((entry.id, entry.text, *entry.wordings, *entry.tags, *entry.roles, *met)).casefold()

    @cached_property
    def wordings(self) -> dict[str, int]:
        """Each sentence grouped here and how often it was seen, the most seen first."""
        texts = (*self.entry.wordings, *(each.sighting.text for each in self.seen), self.entry.text)
        spellings = {wording_of(text): text for text in texts}
        counts = Counter(wording_of(each.sighting.text) for each in self.seen)
        return {spellings[key]: counts[key] for key in sorted(spellings, key=lambda key: (-counts[key], key))}

    @cached_property
    def _evidence(self) -> tuple[Evidence, Evidence]:
        real, practice = self.seen_in(False), self.seen_in(True)
        return weigh(real) if real else _NO_EVIDENCE, weigh(practice) if practice else _NO_EVIDENCE


_NO_EVIDENCE = Evidence()


def lessons_of(base: Base) -> dict[str, Lesson]:
    """Everything but the entries that were merged into others."""
    successors = {entry: base.successor(entry) for entry in base.entries}
    seen: dict[str, list[Seen]] = {entry: [] for entry, successor in successors.items() if entry == successor}
    for run, harvest in sorted(base.harvests.items()):
        for sighting in harvest.sightings:
            home = successors.get(sighting.seeded_by or "") or base.homes[wording_of(sighting.text)]
            seen.setdefault(home, []).append(Seen(run, harvest, sighting))
    return {key: Lesson(base.entries.get(key) or _suggestion(key, found), tuple(found)) for key, found in seen.items()}


def ranked(lessons: Iterable[Lesson]) -> list[Lesson]:
    """The most often seen first."""
    return sorted(lessons, key=lambda lesson: (-len(lesson.seen), lesson.entry.id))


def most_like(lesson: Lesson, lessons: Iterable[Lesson]) -> list[Lesson]:
    """The other lessons, the nearest in meaning first."""
    meaning = meaning_of(wording_of(lesson.entry.text))
    others = ranked(other for other in lessons if other.entry.id != lesson.entry.id)
    return sorted(others, key=lambda other: -meaning.likeness(meaning_of(wording_of(other.entry.text))))


def _suggestion(key: str, seen: list[Seen]) -> Entry:
    """Its text is the wording most often seen, and the shortest of those."""
    if len(seen) == 1:
        return Entry(key, seen[0].sighting.text)
    seen = [each for each in seen if not each.harvest.simulated] or seen
    counts = Counter(each.sighting.text for each in seen)
    return Entry(key, min(counts, key=lambda text: (-counts[text], len(text), text)), avoid=unwanted(seen))
