"""A person's acts on the knowledge base, each a function from one base to the next."""

import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypedDict, Unpack, get_args

from mapro_core.errors import InputError
from mapro_core.knowledge.records import (
    MOST_CHARACTERS,
    MOST_WHEN_CHARACTERS,
    Base,
    Entry,
    Place,
    Status,
    id_of,
    one_line,
    wording_of,
)
from mapro_core.knowledge.refinements import Refinement, holder_of, refinements_of, suggestion
from mapro_core.knowledge.sentences import words


class Amendments(TypedDict, total=False):
    text: str
    when: str
    avoid: bool
    tags: tuple[str, ...]
    roles: tuple[str, ...]
    pipelines: tuple[str, ...]


def tidied(entry: Entry) -> Entry:
    """The entry in the one form that is stored and compared."""
    lines = unicodedata.normalize("NFC", entry.text).strip().splitlines()
    text = "\n".join(line.rstrip() for line in lines) if len(lines) > 1 else one_line(entry.text)
    when = one_line(entry.when)
    if not words(text):
        raise InputError("The entry has no text. Write what it would add to a prompt.")
    for part, length, most in (("entry", len(text), MOST_CHARACTERS), ("fault", len(when), MOST_WHEN_CHARACTERS)):
        if length > most:
            raise InputError(
                f"The {part} has {length:,} characters, and the most is {most:,}. Keep it to one refinement."
            )
    wordings = {wording_of(each): each for each in sorted(entry.wordings)} if entry.is_listed else {}
    return replace(
        entry,
        text=text,
        when=when,
        tags=_names(entry.tags),
        roles=_names(entry.roles),
        pipelines=_names(entry.pipelines),
        wordings=tuple(wordings[key] for key in sorted(wordings)),
    )


def with_versions(base: Base, *entries: Entry) -> Base:
    """The base with these as the latest versions of their entries."""
    return base.with_entries(*(tidied(entry).revised(base.entries.get(entry.id)) for entry in entries))


def amend(
    base: Base, refinements: Iterable[Refinement], status: Status | None = None, **amendments: Unpack[Amendments]
) -> Base:
    """Approve, reword, tag or retire. Each entry keeps the wordings that it has now."""
    for refinement in refinements:
        entry = replace(refinement.entry, status=status or refinement.entry.status, wordings=tuple(refinement.wordings))
        entry = tidied(replace(entry, **amendments))
        if entry.fingerprint == refinement.entry.fingerprint:
            continue
        if (wording := wording_of(entry.text)) != wording_of(refinement.entry.text):
            for other in base.entries.values():
                if other.id != entry.id and wording in other.held:
                    raise _taken_by(other)
        base = with_versions(base, entry)
    return base


def write(base: Base, refinements: Mapping[str, Refinement], draft: Entry) -> Base:
    """Approve the draft's own text, and no other. An entry that has it as one of its other wordings gives it up."""
    draft = tidied(replace(draft, status="approved"))
    holder = holder_of(draft.text, refinements.values())
    if holder is None:
        return with_versions(base, replace(draft, id=_id_for(base, draft.text, refinements)))
    entry = holder.entry
    if entry.status == "suggested" and not draft.avoid:
        tags = (*entry.tags, *draft.tags)
        return with_versions(base, replace(draft, id=entry.id, tags=tags, wordings=tuple(holder.wordings)))
    is_its_text = wording_of(entry.text) == wording_of(draft.text)
    if is_its_text and entry.status != "suggested":
        raise _taken_by(entry)
    rest = [text for text in holder.wordings if wording_of(text) != wording_of(draft.text)]
    if not rest:
        return with_versions(base, replace(draft, id=entry.id))
    old = replace(entry, text=rest[0] if is_its_text else entry.text, wordings=tuple(rest))
    after = with_versions(base, old, replace(draft, id=_id_for(base, draft.text, refinements)))
    return _on_the_same_agents(after, holder)


def merge(base: Base, refinements: Sequence[Refinement]) -> Base:
    """Fold them into the first that is approved, or else the first. It keeps its text, its status and its agents."""
    if len({refinement.entry.id for refinement in refinements}) < 2:
        raise InputError("Merging takes two or more entries. Choose another one.")
    approved = [refinement for refinement in refinements if refinement.entry.status == "approved"]
    if len({refinement.entry.avoid for refinement in approved}) > 1:
        raise InputError("One of these entries says to use the text and another to avoid it. Retire one first.")
    kept = (approved or refinements)[0]
    whole = replace(
        kept.entry,
        tags=tuple(tag for refinement in refinements for tag in refinement.entry.tags),
        wordings=tuple(text for refinement in refinements for text in refinement.wordings),
    )
    gone = (
        replace(each.entry, status="merged", merged_into=whole.id) for each in refinements if each.entry.id != whole.id
    )
    return _on_the_same_agents(with_versions(base, whole, *gone), kept)


def split(base: Base, refinement: Refinement, texts: Collection[str]) -> Base:
    """Move some of the other wordings, with their evidence, to a new suggestion."""
    if wording_of(refinement.entry.text) in map(wording_of, texts):
        raise InputError("An entry keeps its own text. Split off the other wordings instead, or edit the entry first.")
    if not (leaving := [text for text in refinement.other_wordings if text in texts]):
        raise InputError("A split needs a wording to move. Choose one or more of the entry's other wordings.")
    moved = set(map(wording_of, leaving))
    seen = [each for each in refinement.seen if wording_of(each.sighting.text) in moved]
    new = suggestion(_id_for(base, leaving[0], {refinement.entry.id}), leaving[0], seen)
    old = replace(refinement.entry, wordings=tuple(text for text in refinement.wordings if text not in leaving))
    return _on_the_same_agents(with_versions(base, old, replace(new, wordings=tuple(leaving))), refinement)


def without_run(base: Base, refinements: Mapping[str, Refinement], run: str) -> Base:
    """An approved entry that loses all its evidence would go to every agent, so it gets roles instead."""
    after = replace(base, harvests={key: harvest for key, harvest in base.harvests.items() if key != run})
    unplaced = (
        replace(refinement.entry, roles=tuple(name for name, _ in refinement.written_for))
        for refinement in refinements.values()
        if refinement.entry.status == "approved" and not refinement.entry.roles
        if {each.run for each in refinement.seen if not each.sighting.seeded_by} == {run}
    )
    return with_versions(after, *unplaced)


def restored(now: Base, earlier: Base, act: str) -> Base:
    """The base after an undo, which reaches other workspaces as the act did."""
    if act == "import":  # That was no word of ours, so there is nothing to tell them.
        return earlier
    changed = [entry for key, entry in now.entries.items() if earlier.entries.get(key) != entry]
    if act == "settle":  # These descend from neither side's later version, so the conflict is open again everywhere.
        return earlier.with_entries(*(earlier.entries[e.id].revised() for e in changed if e.id in earlier.entries))
    withdrawn = {entry.id: replace(entry, status="withdrawn", merged_into=None, wordings=()) for entry in changed}
    return earlier.with_entries(*(earlier.entries.get(e.id, withdrawn[e.id]).revised(e) for e in changed))


def _on_the_same_agents(after: Base, before: Refinement) -> Base:
    """An entry with no roles goes where its evidence is from. If an act moves that, roles hold the entry in place."""
    entry = after.entries[before.entry.id]
    if entry.status != "approved" or entry.roles or refinements_of(after)[entry.id].written_for == before.written_for:
        return after
    return with_versions(after, replace(entry, roles=tuple(name for name, _ in before.written_for) or get_args(Place)))


def _id_for(base: Base, text: str, taken: Collection[str]) -> str:
    """A text that was merged away gets its own id back."""
    known = base.entries.get(id_of(text))
    if known and known.merged_into and wording_of(known.text) == wording_of(text):
        return known.id
    return base.free_id(id_of(text), taken)


def _taken_by(other: Entry) -> InputError:
    return InputError(f"Entry {other.id} has this text already: {other}. Change that one on the Knowledge page.")


def _names(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({one_line(name).casefold() for name in names} - {""}))
