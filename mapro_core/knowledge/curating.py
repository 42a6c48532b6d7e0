"""A person's acts on the knowledge base, each a function from one base to the next."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import TypedDict, Unpack

from mapro_core.errors import InputError
from mapro_core.knowledge.grouping import regrouped, unused_id
from mapro_core.knowledge.lessons import Lesson
from mapro_core.knowledge.records import MOST_CHARACTERS, Base, Entry, Status, id_of, one_line, wording_of
from mapro_core.knowledge.sentences import words


class Amendments(TypedDict, total=False):
    text: str
    status: Status
    avoid: bool
    tags: tuple[str, ...]
    roles: tuple[str, ...]


def tidied(entry: Entry) -> Entry:
    """The entry in the one form that is stored and compared."""
    text = one_line(entry.text)
    if not words(text):
        raise InputError("The entry has no text. Write the sentence that it would add to a prompt.")
    if len(text) > MOST_CHARACTERS:
        raise InputError(
            f"The entry has {len(text):,} characters, and the most is {MOST_CHARACTERS}. Keep it to one lesson."
        )
    wordings = {wording_of(each): each for each in entry.wordings}
    return replace(
        entry,
        text=text,
        tags=_names(entry.tags),
        roles=_names(entry.roles),
        wordings=tuple(wordings[key] for key in sorted(wordings)),
    )


def with_entries(base: Base, entries: Sequence[Entry]) -> Base:
    return regrouped(replace(base, entries={**base.entries, **{entry.id: entry for entry in entries}}), entries)


def amend(base: Base, lessons: Iterable[Lesson], **amendments: Unpack[Amendments]) -> Base:
    """Approve, reword, tag or retire. Each entry keeps the wordings that it has now."""
    entries = []
    for lesson in lessons:
        entry = tidied(replace(lesson.entry, wordings=tuple(lesson.wordings), **amendments))
        if entry.fingerprint != lesson.entry.fingerprint:
            _refuse_twin(base, entry)
            entries.append(entry.revised())
    return with_entries(base, entries)


def write(base: Base, text: str, avoid: bool, tags: Iterable[str] = (), roles: Iterable[str] = ()) -> Base:
    """Add an approved entry. It takes over the suggestions that mean the same, and so their evidence."""
    key = unused_id(id_of(text), base.entries.keys() | base.members.keys() - {base.homes.get(wording_of(text))})
    entry = tidied(Entry(key, text, "approved", avoid, tuple(tags), tuple(roles)))
    _refuse_twin(base, entry)
    return with_entries(base, [entry.revised()])


def merge(base: Base, lessons: Sequence[Lesson]) -> Base:
    """Fold the others into the first, which is approved if any of them was."""
    if len({lesson.entry.id for lesson in lessons}) < 2:
        raise InputError("Merging takes two or more entries. Choose another one.")
    first, *others = entries = [lesson.entry for lesson in lessons]
    if len({entry.avoid for entry in entries if entry.status == "approved"}) > 1:
        raise InputError("One of these entries says to use the text and another to avoid it. Retire one first.")
    approved = next((entry for entry in entries if entry.status == "approved"), first)
    whole = replace(
        first,
        status=approved.status,
        avoid=approved.avoid,
        tags=tuple(tag for entry in entries for tag in entry.tags),
        roles=tuple(role for entry in entries for role in entry.roles),
        wordings=tuple(text for lesson in lessons for text in lesson.wordings),
    )
    gone = [replace(entry, status="merged", merged_into=first.id, wordings=()) for entry in others]
    return with_entries(base, [tidied(entry).revised() for entry in (*gone, whole)])


def split(base: Base, lesson: Lesson, texts: Collection[str]) -> Base:
    """Move some wordings, with their evidence, to a new suggestion."""
    leaving = [text for text in lesson.wordings if text in texts]
    staying = [text for text in lesson.wordings if text not in texts]
    if not leaving or not staying:
        raise InputError("A split needs a wording on each side. Choose some of the entry's wordings, but not all.")
    old = replace(lesson.entry, wordings=tuple(staying))
    if wording_of(old.text) in map(wording_of, leaving):
        old = replace(old, text=staying[0])
    new = Entry(unused_id(id_of(leaving[0]), {*base.entries, *base.members}), leaving[0], wordings=tuple(leaving))
    return with_entries(base, [tidied(old).revised(), tidied(new).revised()])


def restored(now: Base, earlier: Base, publish: bool) -> Base:
    """The base after an undo. To `publish` it makes each entry a new version, so that it travels like any change."""
    changed = [entry for key, entry in earlier.entries.items() if now.entries.get(key) != entry]
    if publish:
        changed = [entry.revised(now.entries.get(entry.id, entry)) for entry in changed]
    entries = {**earlier.entries, **{entry.id: entry for entry in changed}}
    return regrouped(replace(earlier, entries=entries))


def _refuse_twin(base: Base, entry: Entry) -> None:
    for other in base.entries.values():
        if other.id != entry.id and other.status != "merged" and wording_of(other.text) == wording_of(entry.text):
            raise InputError(f"Entry {other.id} ({other.status}) has this text already. Change that one, or merge.")


def _names(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({one_line(name).casefold() for name in names} - {""}))
