"""Merges another workspace's knowledge into ours, counting nothing twice and overruling nobody."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace

from mapro_core.errors import InputError
from mapro_core.knowledge.curating import tidied, with_entries
from mapro_core.knowledge.grouping import regrouped
from mapro_core.knowledge.lessons import Lesson
from mapro_core.knowledge.records import Base, Entry, Harvest, wording_of


@dataclass(frozen=True)
class Shared:
    """What a knowledge file holds. `suggestions` gives the wordings of each entry that nobody has touched."""

    entries: tuple[Entry, ...] = ()
    suggestions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    harvests: Mapping[str, Harvest] = field(default_factory=dict)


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
    """Take the later version of each entry and run. Where both sides changed an entry, keep ours and note theirs."""
    entries, conflicts, touched = dict(base.entries), dict(base.conflicts), []
    ids = _our_ids(base, shared)
    for theirs in shared.entries:
        theirs = replace(theirs, id=ids[theirs.id], merged_into=ids.get(theirs.merged_into or "", theirs.merged_into))
        ours = entries.get(theirs.id)
        if ours and theirs.revisions[-1] in ours.revisions:
            continue
        if ours and ours.revisions[-1] not in theirs.revisions:
            if ours.fingerprint != theirs.fingerprint:
                waiting = conflicts.get(ours.id)
                if not waiting or theirs.revisions[-1] not in waiting.revisions:
                    conflicts[ours.id] = theirs
                continue
            theirs = _joined(ours, theirs)
        entries[theirs.id] = theirs
        touched.append(theirs)
    harvests = dict(base.harvests)
    for run, harvest in shared.harvests.items():
        if run not in own_runs:
            harvests[run] = _later(harvests.get(run), harvest)
    conflicts = {key: theirs for key, theirs in conflicts.items() if theirs.revisions[-1] not in entries[key].revisions}
    return regrouped(Base(entries, harvests, base.homes, conflicts), touched, shared.suggestions)


def settle(base: Base, entry: str, take_theirs: bool) -> Base:
    """End a conflict with a version that descends from both, so that it wins wherever it is imported."""
    if entry not in base.conflicts:
        raise InputError(f"Entry {entry!r} has no conflict. `mapro knowledge conflicts` lists those that do.")
    ours, theirs = base.entries[entry], base.conflicts[entry]
    rest = {key: other for key, other in base.conflicts.items() if key != entry}
    return with_entries(
        replace(base, conflicts=rest), [_joined(theirs, ours) if take_theirs else _joined(ours, theirs)]
    )


def news(before: Base, after: Base, had: Mapping[str, Lesson], has: Mapping[str, Lesson]) -> News:
    """`had` and `has` are the lessons of the two bases."""
    old = {key: lesson.entry for key, lesson in had.items()} | dict(before.entries)
    mutations = [sum(len(harvest.sightings) for harvest in base.harvests.values()) for base in (before, after)]
    suggested = {key: lesson for key, lesson in has.items() if key not in after.entries and lesson.recurs}
    return News(
        added=tuple(lesson.entry for key, lesson in has.items() if key not in old and key not in suggested),
        changed=tuple(e for key, e in after.entries.items() if key in old and e.fingerprint != old[key].fingerprint),
        recurring=tuple(lesson.entry for key, lesson in suggested.items() if not (key in had and had[key].recurs)),
        conflicts=tuple(theirs for key, theirs in after.conflicts.items() if before.conflicts.get(key) != theirs),
        mutations=max(0, mutations[1] - mutations[0]),
    )


def _our_ids(base: Base, shared: Shared) -> dict[str, str]:
    """Two workspaces can come to one lesson under different ids: a shared version or text shows that it is one."""
    named = {entry.id for entry in shared.entries}
    others = [entry for entry in base.entries.values() if entry.id not in named]
    by_revision = {revision: entry.id for entry in others for revision in entry.revisions}
    by_text = {wording_of(entry.text): entry.id for entry in others if entry.status != "merged"}
    ids = {}
    for theirs in shared.entries:
        related = next((by_revision[name] for name in theirs.revisions if name in by_revision), None)
        twin = related or by_text.get(wording_of(theirs.text))
        ids[theirs.id] = theirs.id if theirs.id in base.entries or not twin else twin
    return ids


def _joined(kept: Entry, other: Entry) -> Entry:
    """`kept`, descending from both. Its last revision is the same on either side, so an exchange comes to rest."""
    revisions = tuple(sorted({*kept.revisions, *other.revisions}))
    return tidied(replace(kept, wordings=(*other.wordings, *kept.wordings), revisions=revisions)).revised()


def _later(ours: Harvest | None, theirs: Harvest) -> Harvest:
    """A file may hold only some of a run's mutations, so those that it lacks are kept."""
    if ours is None:
        return theirs
    earlier, later = (ours, theirs) if theirs.progress > ours.progress else (theirs, ours)
    sightings = {sighting.candidate: sighting for sighting in (*earlier.sightings, *later.sightings)}
    return replace(later, sightings=tuple(sightings[number] for number in sorted(sightings)))
