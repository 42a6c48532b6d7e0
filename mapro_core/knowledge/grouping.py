"""Gives every wording a home: the group that means the same, or a new one."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace

from mapro_core.knowledge.meaning import Groups
from mapro_core.knowledge.records import Base, Entry, id_of, wording_of


def regrouped(base: Base, touched: Iterable[Entry] = (), together: Mapping[str, Sequence[str]] | None = None) -> Base:
    """The base with a home for each wording of its entries and sightings, and for no other.

    A wording stays where it is unless a person moves it, so ids are stable. The `touched` entries take their own
    wordings and the suggestions that mean the same. `together` names wordings that another workspace grouped.
    """
    touched = list(touched)
    seen = (s.text for _, harvest in sorted(base.harvests.items()) for s in harvest.sightings)
    wanted = dict.fromkeys(map(wording_of, seen))
    tied = dict(_tied(base, base.entries.values()))
    homes = {key: base.successor(home) for key, home in base.homes.items() if key in wanted or key in tied}
    homes |= {key: home for key, home in tied.items() if homes.get(key) not in base.entries}
    homes.update(_tied(base, touched))
    base = _absorbed(replace(base, homes=homes), {base.successor(entry.id) for entry in touched})
    return _housed(base, [wording for wording in wanted if wording not in homes], together or {})


def _tied(base: Base, entries: Iterable[Entry]) -> list[tuple[str, str]]:
    """Each wording that a person tied to an entry. Those of merged entries come first, so that a split overrules."""
    ordered = sorted(entries, key=lambda entry: entry.merged_into is None)
    return [(wording_of(text), base.successor(e.id)) for e in ordered for text in (e.text, *e.wordings)]


def _absorbed(base: Base, entries: set[str]) -> Base:
    if not entries:
        return base
    groups = Groups({entry: base.members.get(entry, ()) for entry in sorted(entries)})
    suggestions = {home: wordings for home, wordings in base.members.items() if home not in base.entries}
    moves = {home: target for home, wordings in suggestions.items() if (target := groups.nearest(wordings))}
    return replace(base, homes={wording: moves.get(home, home) for wording, home in base.homes.items()})


def _housed(base: Base, homeless: Sequence[str], together: Mapping[str, Sequence[str]]) -> Base:
    if not homeless:
        return base
    homes, groups, waiting = dict(base.homes), Groups(base.members), set(homeless)
    given = [(key, [wording_of(text) for text in texts]) for key, texts in together.items()]
    for key, wordings in (*given, *((id_of(wording), [wording]) for wording in homeless)):
        if not (new := [wording for wording in wordings if wording in waiting]):
            continue
        known = next((homes[wording] for wording in wordings if wording in homes), None)
        home = known or groups.nearest(new) or unused_id(key, groups)
        groups.add(home, new)
        homes.update(dict.fromkeys(new, home))
        waiting.difference_update(new)
    return replace(base, homes=homes)


def unused_id(wanted: str, taken: Container[str]) -> str:
    while wanted in taken:
        wanted = id_of(wanted)
    return wanted
