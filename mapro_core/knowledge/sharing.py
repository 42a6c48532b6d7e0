"""Merges another workspace's knowledge into ours, counting nothing twice and overruling nobody."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field, replace

from mapro_core.errors import InputError
from mapro_core.knowledge.curating import tidied, with_versions
from mapro_core.knowledge.records import Base, Entry, Harvest, wording_of
from mapro_core.knowledge.refinements import Refinement


@dataclass(frozen=True)
class Shared:
    """What a knowledge file holds. Its suggestions are not among the entries, since they follow from the harvests.

    One that `is_typed` comes from no workspace, so its entries are the word of the person who imports it.
    """

    entries: tuple[Entry, ...] = ()
    harvests: Mapping[str, Harvest] = field(default_factory=dict)
    is_typed: bool = False


@dataclass(frozen=True)
class News:
    """What an import changed. `recurring` are the suggestions that it made recur, and `mutations` counts new ones."""

    added: tuple[Entry, ...]
    changed: tuple[Entry, ...]
    recurring: tuple[Entry, ...]
    conflicts: tuple[Entry, ...]
    mutations: int

    def __str__(self) -> str:
        counts = {
            "new entries": len(self.added),
            "changed entries": len(self.changed),
            "suggestions that now recur": len(self.recurring),
            "new mutations": self.mutations,
            "conflicts": len(self.conflicts),
        }
        told = ", ".join(f"{name}: {count}" for name, count in counts.items() if count)
        return f"{told.capitalize()}." if told else "Nothing new."


def absorb(base: Base, shared: Shared, own_runs: Container[str] = ()) -> Base:
    """Take the later version of each entry and run. One that would overrule an act of ours waits as a conflict."""
    harvests = dict(base.harvests)
    for run, harvest in shared.harvests.items():
        if run not in own_runs and (harvest.sightings or run in harvests):
            harvests[run] = _later(harvests.get(run), harvest)
    versions = [_typed_again(base, entry) for entry in shared.entries] if shared.is_typed else shared.entries
    base = _taking(replace(base, harvests=harvests), [*base.conflicts.values(), *versions])
    for ours, theirs in conflicts(base):
        # Two people who wrote the same entry under different ids agree. Both sides keep the lower id.
        if ours.id != theirs.id and ours.fingerprint == theirs.fingerprint and (ours, theirs) in conflicts(base):
            base = settle(base, theirs.id, take_theirs=theirs.id < ours.id, seen=theirs)
    return base


def conflicts(base: Base) -> list[tuple[Entry, Entry]]:
    """Ours and theirs. Two versions of one entry come first, since settling those often ends the other conflicts."""
    pairs = [(_opposing(base, theirs), theirs) for theirs in base.conflicts.values()]
    return sorted(pairs, key=lambda pair: (pair[0].id != pair[1].id, not pair[1].is_listed, pair[1].id))


def settle(base: Base, entry: str, take_theirs: bool, seen: Entry | None = None) -> Base:
    """End a conflict with versions that descend from both sides, so that they win wherever they are imported.

    Several colleagues may have changed the entry, and `seen` is then the version that is meant.
    """
    pairs = (pair for pair in conflicts(base) if entry in (pair[0].id, pair[1].id))
    found = next((pair for pair in pairs if seen is None or pair[1] == seen), None)
    if not found:
        raise InputError(f"Entry {entry!r} has no conflict. `mapro knowledge conflicts` lists those that do.")
    ours, theirs = found
    if take_theirs:
        base = _with_theirs(base, theirs)
    elif theirs.id in base.entries or not ours.is_listed:
        base = base.with_entries(base.entries.get(theirs.id, ours).revised(theirs))
    else:
        base = with_versions(base, replace(theirs, status="merged", merged_into=ours.id))
    return _taking(base, base.conflicts.values())


def news(before: Base, after: Base, had: Mapping[str, Refinement], has: Mapping[str, Refinement]) -> News:
    """`had` and `has` are the refinements of the two bases. A suggestion's id may change as its evidence grows."""
    old = dict(before.entries) | {key: refinement.entry for key, refinement in had.items()}
    recurred = {wording_of(e.sighting.text): refinement.recurs for refinement in had.values() for e in refinement.seen}
    added, recurring = [], []
    for key, refinement in has.items():
        known = [recurred[wording] for e in refinement.seen if (wording := wording_of(e.sighting.text)) in recurred]
        if refinement.entry.revisions:
            if key not in old:
                added.append(refinement.entry)
        elif refinement.recurs:
            if not any(known):
                recurring.append(refinement.entry)
        elif not known:
            added.append(refinement.entry)
    earlier, now = (sum(len(harvest.sightings) for harvest in base.harvests.values()) for base in (before, after))
    taken = (entry for key, entry in after.entries.items() if key in old and entry != before.entries.get(key))
    return News(
        added=tuple(added),
        changed=tuple(entry for entry in taken if entry.fingerprint != old[entry.id].fingerprint),
        recurring=tuple(recurring),
        conflicts=tuple(theirs for theirs in after.conflicts.values() if theirs not in before.conflicts.values()),
        mutations=max(0, now - earlier),
    )


def _typed_again(base: Base, typed: Entry) -> Entry:
    """A typed entry whose import was undone may be imported anew, which no copy in an old export may."""
    ours = base.entries.get(typed.id)
    return typed.revised(ours) if ours and ours.status == "withdrawn" else typed


def _taking(base: Base, versions: Iterable[Entry]) -> Base:
    """The base with each of these versions that overrules nobody, and with the rest as its conflicts."""
    waiting = _news_among(base, versions)
    offers: dict[str, Entry] = {}
    for theirs in waiting:
        ours = offers.get(theirs.id) or base.entries.get(theirs.id)
        if ours and ours.fingerprint == theirs.fingerprint and not _is_later(theirs, ours):
            offers[theirs.id] = _joined(ours, theirs)
        elif not ours or theirs.descends_from(ours):
            offers[theirs.id] = theirs
    while blocked := _blocked(base, offers, {theirs.id for theirs in waiting}):
        offers = {key: offer for key, offer in offers.items() if key not in blocked}
    base = base.with_entries(*offers.values())
    left = (e for e in waiting if not (e.id in base.entries and base.entries[e.id].descends_from(e)))
    return replace(base, conflicts={f"{entry.id} {entry.revisions[-1]}": entry for entry in left})


def _news_among(base: Base, versions: Iterable[Entry]) -> list[Entry]:
    """Those that neither our version nor another of them has left behind."""
    by_id: defaultdict[str, list[Entry]] = defaultdict(list)
    for version in dict.fromkeys(versions):
        by_id[version.id].append(version)

    def is_news(version: Entry) -> bool:
        ours = base.entries.get(version.id)
        if ours and ours.descends_from(version) and (_is_later(ours, version) or version.held <= ours.held):
            return False
        return not any(_is_later(other, version) for other in by_id[version.id])

    return [version for its in by_id.values() for version in its if is_news(version)]


def _is_later(version: Entry, other: Entry) -> bool:
    return version.descends_from(other) and not other.descends_from(version)


def _blocked(base: Base, offers: Mapping[str, Entry], arrived: Container[str]) -> set[str]:
    """The offers that take a wording from another entry, or that were merged into a version that is not taken."""
    holders: defaultdict[str, set[str]] = defaultdict(set)
    for key, entry in base.entries.items():
        for wording in entry.held & offers.get(key, entry).held:
            holders[wording].add(key)
    blocked = set()
    for key, offer in sorted(offers.items()):
        lacks_target = offer.merged_into in arrived and offer.merged_into not in offers
        if lacks_target or any(wording in holders and key not in holders[wording] for wording in offer.held):
            blocked.add(key)
        else:
            for wording in offer.held:
                holders[wording].add(key)
    return blocked


def _rivals(base: Base, theirs: Entry) -> list[Entry]:
    held = theirs.held
    return [entry for key, entry in sorted(base.entries.items()) if key != theirs.id and entry.held & held]


def _opposing(base: Base, theirs: Entry) -> Entry:
    """Our version of the same entry if we changed it too, or else our entry that has one of its wordings."""
    ours = base.entries.get(theirs.id)
    if ours and not theirs.descends_from(ours) and ours.fingerprint != theirs.fingerprint:
        return ours
    return next(iter(_rivals(base, theirs)), ours or replace(theirs, status="withdrawn", merged_into=None, wordings=()))


def _with_theirs(base: Base, theirs: Entry) -> Base:
    """Our entries give up its wordings, and one whose very text it holds is merged into it."""
    for rival in _rivals(base, theirs):
        if wording_of(rival.text) in theirs.held:
            base = with_versions(base, replace(rival, status="merged", merged_into=theirs.id))
            theirs = replace(theirs, wordings=(*theirs.wordings, *rival.wordings))
        else:
            kept = tuple(text for text in rival.wordings if wording_of(text) not in theirs.held)
            base = with_versions(base, replace(rival, wordings=kept))
    rest = {key: other for key, other in base.conflicts.items() if not theirs.descends_from(other)}
    base = with_versions(replace(base, conflicts=rest), theirs)
    target = next((other for other in rest.values() if other.id == theirs.merged_into), None)
    return _with_theirs(base, target) if target else base


def _joined(ours: Entry, theirs: Entry) -> Entry:
    """Two versions that say the same, as one that is the same on either side, so that an exchange comes to rest."""
    both = tidied(replace(ours, wordings=(*ours.wordings, *theirs.wordings)))
    if ours.descends_from(theirs):
        return both
    return replace(both, revisions=tuple(sorted({*ours.revisions, *theirs.revisions}))).derived()


def _later(ours: Harvest | None, theirs: Harvest) -> Harvest:
    """Two files may each hold only some of the mutations of one state of a run."""
    if ours is None or theirs.progress > ours.progress:
        return theirs
    if theirs.progress < ours.progress or theirs == ours:
        return ours
    sightings = {each.candidate: each for each in sorted((*ours.sightings, *theirs.sightings), key=repr)}
    return replace(ours, sightings=tuple(sightings[number] for number in sorted(sightings)))
