"""Which mutations are the same refinement. That depends only on the base, so two workspaces that hold it agree."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache

from mapro_core.knowledge.records import Base, Sighting, wording_of
from mapro_core.search.refinement_names import NEGATIONS, Name, parsed

LEAST_SHARED = 0.5


def grouped(base: Base) -> tuple[dict[str, str], list[list[str]]]:
    """The entry of each wording that has one, and the groups of the other wordings, which are the suggestions.

    A person's tie comes first, then the entry that a mutation came from, then the names that the mutator gave.
    """
    sightings: defaultdict[str, list[Sighting]] = defaultdict(list)
    for harvest in base.harvests.values():
        for sighting in harvest.sightings:
            sightings[wording_of(sighting.text)].append(sighting)
    homes = _sources(base, sightings) | ties(base)
    suggestions = []
    for group in _linked(sightings):
        free = [wording for wording in group if wording not in homes]
        if len(free) == len(group):
            suggestions.append(group)
        elif free:
            homes |= dict.fromkeys(free, commonest(homes[wording] for wording in group if wording in homes))
    return homes, suggestions


def commonest(texts: Iterable[str]) -> str:
    """The shortest wins a tie."""
    counts = Counter(texts)
    return min(counts, key=lambda text: (-counts[text], len(text), text), default="")


def mean_the_same(first: Name, second: Name) -> bool:
    return _alike(first.case, second.case) and _alike(first.action, second.action)


def _alike(first: frozenset[str], second: frozenset[str]) -> bool:
    if bool(first & NEGATIONS) != bool(second & NEGATIONS) or any(word.isdecimal() for word in first ^ second):
        return False
    return (first <= second or second <= first) and len(first & second) >= LEAST_SHARED * len(first | second)


def ties(base: Base) -> dict[str, str]:
    """The entry to which a person tied each wording.

    Format 1 could tie one to two entries. The one whose text it is then has it, or else the one with the lower id.
    """
    entries = [entry for _, entry in sorted(base.entries.items(), reverse=True)]
    merged = {wording_of(e.text): home for e in entries if e.merged_into and (home := base.successor(e.id))}
    held = {wording: entry.id for entry in entries for wording in entry.held}
    return merged | held | {wording_of(entry.text): entry.id for entry in entries if entry.is_listed}


def _sources(base: Base, sightings: Mapping[str, list[Sighting]]) -> dict[str, str]:
    successors = {key: home for key in base.entries if (home := base.successor(key))}
    found = {}
    for wording, seen in sightings.items():
        if sources := [successors[key] for each in seen if (key := each.seeded_by or each.group) in successors]:
            found[wording] = commonest(sources)
    return found


def _linked(sightings: Mapping[str, list[Sighting]]) -> list[list[str]]:
    """The wordings that are joined by names that mean the same, or by a group of format 1."""
    leaders = _leaders(frozenset(each.name for seen in sightings.values() for each in seen if each.name))
    labels = {
        wording: {leaders.get(each.name) or each.group for each in seen} - {""} for wording, seen in sightings.items()
    }
    members: defaultdict[str, list[str]] = defaultdict(list)
    for wording, its in labels.items():
        for label in its:
            members[label].append(wording)
    groups = []
    for first in sorted(sightings):
        group, waiting = [], [first]
        while waiting:
            if (wording := waiting.pop()) in labels:
                group.append(wording)
                waiting += [other for label in labels.pop(wording) for other in members.pop(label, ())]
        if group:
            groups.append(group)
    return groups


@lru_cache(maxsize=2)
def _leaders(names: frozenset[str]) -> dict[str, str]:
    """For each name, the shortest that means the same. Only leaders are compared with, so no chain of names drifts."""
    leaders: dict[str, str] = {}
    by_words: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for text in sorted(names, key=lambda text: (len(text), text)):
        name = parsed(text)
        pairs = [(case, action) for case in name.case for action in name.action]
        near = {leader for pair in pairs for leader in by_words.get(pair, ())}
        leaders[text] = commonest(leader for leader in near if mean_the_same(name, parsed(leader))) or text
        if leaders[text] == text:
            for pair in pairs:
                by_words[pair].append(text)
    return leaders
