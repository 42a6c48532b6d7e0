"""Each entry and suggestion of a base, together with its evidence."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from mapro_core.knowledge.evidence import RECURRING, Evidence, Seen, pooled_effect, unwanted, weigh
from mapro_core.knowledge.grouping import commonest, grouped
from mapro_core.knowledge.records import Base, Entry, Place, id_of, one_line, wording_of
from mapro_core.knowledge.sentences import words


@dataclass(frozen=True)
class Refinement:
    """An entry, and the mutations that are grouped under it.

    `seen` holds real and simulated sightings alike; evidence is only ever drawn from one kind.
    """

    entry: Entry
    seen: tuple[Seen, ...]

    def seen_in(self, simulated: bool) -> list[Seen]:
        return [each for each in self.seen if each.harvest.simulated == simulated]

    def evidence(self, simulated: bool) -> Evidence:
        return self._simulated_evidence if simulated else self._real_evidence

    @property
    def recurs(self) -> bool:
        if len(self.seen) < RECURRING:
            return False
        return max(self._real_evidence.recurrence, self._simulated_evidence.recurrence) >= RECURRING

    @property
    def current(self) -> bool:
        """Whether it is worth a person's attention: not retired, and either touched by a person or recurring."""
        return self.entry.status != "retired" and (bool(self.entry.revisions) or self.recurs)

    @cached_property
    def written_for(self) -> frozenset[tuple[str, Place]]:
        """The agents for which it was first written, with their places. Where the entry itself was tried is no sign."""
        own = _preferably_real([each for each in self.seen if not each.sighting.seeded_by])
        return frozenset((each.sighting.agent.casefold(), each.sighting.place) for each in own)

    def hurt(self, simulated: bool) -> set[str]:
        """The agents on which it reliably did harm."""
        by_agent: defaultdict[str, list[Seen]] = defaultdict(list)
        for each in self.seen_in(simulated):
            by_agent[each.sighting.agent.casefold()].append(each)
        effects = {agent: pooled_effect(seen) for agent, seen in by_agent.items()}
        return {agent for agent, effect in effects.items() if effect and effect.verdict == "hurt"}

    @property
    def names(self) -> tuple[str, ...]:
        """What the mutator has called it, the commonest first."""
        counts = Counter(each.sighting.name for each in self.seen if each.sighting.name)
        return tuple(sorted(counts, key=lambda name: (-counts[name], name)))

    def matches(self, query: str) -> bool:
        """Whether each word of the query is in a wording or a fault, or the name of a tag, role, task or model."""
        return all(word in self._searched for word in query.casefold().split())

    @cached_property
    def _searched(self) -> str:
        entry = self.entry
        met = {part for _, run, s in self.seen for part in (s.text, s.name, s.agent, s.model, run.task)}
        own = (entry.id, entry.text, entry.when, *entry.wordings, *entry.tags, *entry.roles, *entry.pipelines)
        return " ".join((*own, *met)).casefold()

    @cached_property
    def wordings(self) -> dict[str, int]:
        """Each text grouped here and how often it was seen, the most seen first, and any that was edited away last."""
        texts = (*self.entry.wordings, *(each.sighting.text for each in self.seen), self.entry.text)
        spellings = {wording_of(text): text for text in texts}
        counts = Counter(wording_of(each.sighting.text) for each in self.seen)
        replaced = _replaced(self.seen)
        order = sorted(spellings, key=lambda key: (key in replaced, -counts[key], key))
        return {spellings[key]: counts[key] for key in order}

    @property
    def other_wordings(self) -> list[str]:
        return [text for text in self.wordings if wording_of(text) != wording_of(self.entry.text)]

    @cached_property
    def _real_evidence(self) -> Evidence:
        return weigh(self.seen_in(simulated=False))

    @cached_property
    def _simulated_evidence(self) -> Evidence:
        return weigh(self.seen_in(simulated=True))


def refinements_of(base: Base) -> dict[str, Refinement]:
    """The listed entries and the suggestions, by id."""
    homes, groups = grouped(base)
    of_entry: dict[str, list[Seen]] = {key: [] for key, entry in base.entries.items() if entry.is_listed}
    of_group: list[list[Seen]] = [[] for _ in groups]
    lists = {wording: of_entry[home] for wording, home in homes.items()}
    lists |= {wording: seen for group, seen in zip(groups, of_group, strict=True) for wording in group}
    for run, harvest in sorted(base.harvests.items()):
        for sighting in harvest.sightings:
            lists[wording_of(sighting.text)].append(Seen(run, harvest, sighting))
    refinements = {key: Refinement(base.entries[key], tuple(seen)) for key, seen in of_entry.items()}
    for seen in of_group:
        text = seen[0].sighting.text if len(seen) == 1 else _leading_text(_preferably_real(seen))
        earlier_id = min((each.sighting.group for each in seen if each.sighting.group), default="")
        key = base.free_id(earlier_id or id_of(text), refinements)
        refinements[key] = Refinement(suggestion(key, text, seen), tuple(seen))
    return refinements


def suggestion(key: str, text: str, seen: Sequence[Seen]) -> Entry:
    """It is a rule of the pipelines in which it was seen, unless the mutator mostly called it general."""
    seen = _preferably_real(seen)
    whens = [each.sighting.when for each in seen if each.sighting.text == text and each.sighting.when]
    general = [each.sighting.general for each in seen if each.sighting.name or each.sighting.when]
    is_of_a_domain = 2 * sum(general) < len(general)
    return Entry(
        key,
        text,
        avoid=len(seen) >= RECURRING and unwanted(seen),
        when=min(whens, key=lambda when: (len(when), when), default=""),
        pipelines=tuple(sorted({one_line(each.harvest.task).casefold() for each in seen})) if is_of_a_domain else (),
    )


def holder_of(text: str, refinements: Iterable[Refinement]) -> Refinement | None:
    """The refinement that has this among its wordings."""
    wording = wording_of(text)

    def holds(refinement: Refinement) -> bool:
        return wording in refinement.entry.held or any(
            wording_of(each.sighting.text) == wording for each in refinement.seen
        )

    return min(
        filter(holds, refinements), key=lambda refinement: wording_of(refinement.entry.text) != wording, default=None
    )


def ranked(refinements: Iterable[Refinement]) -> list[Refinement]:
    """The most often seen first."""
    return sorted(refinements, key=lambda refinement: (-len(refinement.seen), refinement.entry.id))


def most_like(refinement: Refinement, refinements: Iterable[Refinement]) -> list[Refinement]:
    """The other refinements, first those that share the most words with this one's text and name."""

    def words_of(each: Refinement) -> set[str]:
        return set(words(" ".join((each.entry.text, *(seen.sighting.name for seen in each.seen[:1])))))

    def shared(other: Refinement) -> float:
        theirs = words_of(other)
        return len(own & theirs) / max(1, len(own | theirs))

    own = words_of(refinement)
    return sorted(
        ranked(other for other in refinements if other.entry.id != refinement.entry.id), key=shared, reverse=True
    )


def _replaced(seen: Iterable[Seen]) -> set[str]:
    """The wordings that a person edited away."""
    return {wording_of(each.sighting.text) for each in seen if each.sighting.outcome == "replaced"}


def _leading_text(seen: Sequence[Seen]) -> str:
    """The commonest. If a person edited one away, the commonest of the others, and if possible an accepted one."""
    replaced = _replaced(seen)
    others = [each for each in seen if wording_of(each.sighting.text) not in replaced]
    accepted = [each for each in others if replaced and each.sighting.outcome in ("accepted", "adopted")]
    return commonest(each.sighting.text for each in accepted or others or seen)


def _preferably_real(seen: Sequence[Seen]) -> Sequence[Seen]:
    return [each for each in seen if not each.harvest.simulated] or seen
