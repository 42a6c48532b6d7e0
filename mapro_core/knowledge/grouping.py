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
    seen = (s.text for _, harvest in sorted(base.harvests.items()) for s in harvest.sightings)
    wanted = dict.fromkeys(map(wording_of, seen))
    tied = dict(_tied(base, base.entries.values()))
    homes = {key: base.successor(home) for key, home in base.homes.items() if key in wanted or key in tied}
    homes |= {key: home for key, home in tied.items() if homes.get(key) not in base.entries}
    claimed = dict(_tied(base, touched))
    widened = {home for key, home in claimed.items() if base.homes.get(key) != home}
    homes |= claimed
    base = _absorbed(replace(base, homes=homes), widened)
    return _housed(base, [wording for wording in wanted if wording not in homes], together or {})


def _tied(base: Base, entries: Iterable[Entry]) -> list[tuple[str, str]]:
    """Each wording that a person tied to an entry. Those of merged entries come first, so that a split overrules."""
    ordered = sorted(entries, key=lambda entry: entry.merged_into is None)
    return [(wording_of(text), base.successor(e.id)) for e in ordered for text in (e.text, *e.wordings)]


def _anchors(base: Base, entries: Container[str]) -> dict[str, list[str]]:
    """A group for each wording tied to these entries: after a merge, a paraphrase of either half belongs."""
    tied = _tied(base, base.entries.values())
    return {f"{home} {wording}": [wording] for wording, home in tied if home in entries and base.homes[wording] == home}


def _nearest(groups: Groups, wordings: Sequence[str]) -> str:
    return (groups.nearest(wordings) or "").partition(" ")[0]


def _absorbed(base: Base, entries: set[str]) -> Base:
    if not entries:
        return base
    groups = Groups(_anchors(base, entries))
    moves = {home: _nearest(groups, wordings) for home, wordings in _suggestions(base).items()}
    return replace(base, homes={wording: moves.get(home) or home for wording, home in base.homes.items()})


def _housed(base: Base, homeless: Sequence[str], together: Mapping[str, Sequence[str]]) -> Base:
    if not homeless:
        return base
    homes, taken = dict(base.homes), {*base.entries, *base.members}
    groups = Groups(_anchors(base, base.entries) | _suggestions(base))
    given = [(key, [wording_of(text) for text in texts]) for key, texts in together.items()]
    waiting = set(homeless)
    for key, wordings in (*given, *((id_of(wording), [wording]) for wording in homeless)):
        if not (new := [wording for wording in wordings if wording in waiting]):
            continue
        known = next((homes[wording] for wording in wordings if wording in homes), None)
        home = known or _nearest(groups, new) or unused_id(key, taken)
        if home not in base.entries:
            groups.add(home, new)
        taken.add(home)
        homes.update(dict.fromkeys(new, home))
        waiting.difference_update(new)
    return replace(base, homes=homes)


def _suggestions(base: Base) -> dict[str, list[str]]:
    return {home: wordings for home, wordings in base.members.items() if home not in base.entries}


def unused_id(wanted: str, taken: Container[str]) -> str:
    while wanted in taken:
        wanted = id_of(wanted)
    return wanted
