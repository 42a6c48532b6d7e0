"""What the knowledge base holds. These values are stored, so a new field needs a default."""

import hashlib
import json
import secrets
import unicodedata
from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal, Self

from mapro_core.search.records import Estimate

Status = Literal["suggested", "approved", "retired", "merged", "withdrawn"]
Place = Literal["first", "middle", "last"]
Outcome = Literal["pending", "accepted", "adopted", "vetoed", "replaced"]
"""A mutation is "replaced" by the version of a person who edits it."""

MOST_CHARACTERS = 4000  # as many as the mutator may add in a recast
MOST_WHEN_CHARACTERS = 400
MOST_BYTES = 20_000_000  # of a knowledge file


def digest(*parts: object, length: int = 10) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:length]


def one_line(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


@lru_cache(maxsize=2**17)
def wording_of(text: str) -> str:
    """What two texts share if they differ only in spacing, letter case or a closing stop."""
    return one_line(text).casefold().rstrip(".! ")


@lru_cache(maxsize=2**17)
def id_of(text: str) -> str:
    # The letter keeps YAML and spreadsheets from reading an id as a number.
    return f"k{digest(wording_of(text))}"


@dataclass(frozen=True)
class Sighting:
    """One mutation, which added `text` to a prompt or `deleted` it. `effect` is that of having the text.

    `judged` is the judge's reading of that effect, in typical effects, and as sure as its run found the judge to be.
    Sightings with the same `trial` made the same edit for the same model and rows, so their effect counts once.

    `when` is the fault that it answered. `name` is the mutator's name for the fix, which it may call `general`. It
    `rewrote` a passage if its text took another's place. It `fixed` so many of the `failing` rows that it was tried on,
    and `broke` so many of the `passing` ones. `group` is the id under which format 1 listed it.
    """

    candidate: int
    text: str
    agent: str
    place: Place
    model: str
    outcome: Outcome
    deleted: bool = False
    effect: Estimate | None = None
    trial: str = ""
    seeded_by: str | None = None
    judged: Estimate | None = None
    when: str = ""
    name: str = ""
    general: bool = False
    rewrote: bool = False
    fixed: int = 0
    failing: int = 0
    broke: int = 0
    passing: int = 0
    group: str = ""


@dataclass(frozen=True)
class Harvest:
    """The mutations of one run. `progress` grows with each step and decision, so the later of two copies is known."""

    task: str
    simulated: bool
    progress: int
    sightings: tuple[Sighting, ...]


@dataclass(frozen=True)
class Entry:
    """A refinement as stored: `when` it applies and the `text` to add. `roles` and `pipelines` limit where it goes.

    `wordings` are the other texts that a person's act tied to it. `revisions` name each version that this one descends
    from, and end with its own. A suggestion that nobody has touched has none.
    """

    id: str
    text: str
    status: Status = "suggested"
    avoid: bool = False
    tags: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()
    merged_into: str | None = None
    wordings: tuple[str, ...] = ()
    revisions: tuple[str, ...] = ()
    when: str = ""
    pipelines: tuple[str, ...] = ()

    def __str__(self) -> str:
        notes = {
            "into": (self.merged_into,) if self.merged_into else (),
            "fault:": (self.when,) if self.when else (),
            "for": self.roles,
            "in": self.pipelines,
            "tags": self.tags,
        }
        more = "".join(f"; {name} {', '.join(names)}" for name, names in notes.items() if names)
        return f"{self.headline} ({self.status}{more})"

    @property
    def headline(self) -> str:
        return f"Avoid: {self.text}" if self.avoid else self.text

    @property
    def is_listed(self) -> bool:
        """A merged or withdrawn entry is kept only so that the act reaches other workspaces."""
        return self.status not in ("merged", "withdrawn")

    @property
    def held(self) -> frozenset[str]:
        """The wordings that belong to this entry and no other."""
        return frozenset(map(wording_of, (self.text, *self.wordings)) if self.is_listed else ())

    @property
    def fingerprint(self) -> str:
        """A hash of all that two people could disagree on. Format 1 had no `when` or `pipelines` in it."""
        scope = (self.when, self.pipelines) if self.when or self.pipelines else ()
        return digest(self.text, self.status, self.avoid, self.tags, self.roles, self.merged_into, *scope, length=6)

    def descends_from(self, other: "Entry") -> bool:
        return other.revisions[-1] in self.revisions

    def revised(self, *others: "Entry | None") -> Self:
        """A person's new version, after its own earlier ones and those of `others`. No two acts get the same name."""
        names = (name for entry in (self, *others) if entry for name in entry.revisions)
        return replace(self, revisions=(*dict.fromkeys(names), f"{self.fingerprint}-{secrets.token_hex(4)}"))

    def derived(self) -> Self:
        """A new version that has the same name in every workspace, as one that is read from a typed file must."""
        return replace(self, revisions=(*self.revisions, f"{self.fingerprint}-{digest(self.revisions, length=4)}"))


@dataclass(frozen=True)
class Base:
    """The whole knowledge base. `conflicts` are imported versions of entries that wait for a person."""

    entries: Mapping[str, Entry] = field(default_factory=dict)
    harvests: Mapping[str, Harvest] = field(default_factory=dict)
    conflicts: Mapping[str, Entry] = field(default_factory=dict)

    def with_entries(self, *entries: Entry) -> "Base":
        return replace(self, entries={**self.entries, **{entry.id: entry for entry in entries}})

    def successor(self, entry: str) -> str | None:
        """The listed entry that stands for this one after its merges, if there is one."""
        passed = set()
        while (found := self.entries.get(entry)) and found.merged_into and entry not in passed:
            passed.add(entry)
            entry = found.merged_into
        return entry if found and found.is_listed else None

    def free_id(self, wanted: str, taken: Container[str] = ()) -> str:
        """This id, or the next one that no listed entry has, and that leads to none."""
        while wanted in taken or self.successor(wanted):
            wanted = id_of(wanted)
        return wanted
