"""What the knowledge base holds. These values are stored, so a new field needs a default."""

import hashlib
import json
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Literal, Self

from mapro_core.search.records import Estimate

Status = Literal["suggested", "approved", "retired", "merged"]
Place = Literal["first", "middle", "last"]
Outcome = Literal["pending", "accepted", "adopted", "vetoed"]

MOST_CHARACTERS = 600


def digest(*parts: object, length: int = 10) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:length]


def one_line(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


@lru_cache(maxsize=2**17)
def wording_of(text: str) -> str:
    """What two sentences share if they differ only in spacing, letter case or a closing stop."""
    return one_line(text).casefold().rstrip(".! ")


def id_of(text: str) -> str:
    # The letter keeps YAML and spreadsheets from reading an id as a number.
    return f"k{digest(wording_of(text))}"


@dataclass(frozen=True)
class Sighting:
    """One mutation, which added `text` to a prompt or `deleted` it. `effect` is that of having the text.

    `judged` is the judge's reading of that effect, in typical effects, and as sure as its run found the judge to be.
    Sightings with the same `trial` made the same edit for the same model and rows, so their effect counts once.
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


@dataclass(frozen=True)
class Harvest:
    """The mutations of one run. `progress` grows with each step and decision, so the later of two copies is known."""

    task: str
    simulated: bool
    progress: int
    sightings: tuple[Sighting, ...]


@dataclass(frozen=True)
class Entry:
    """A refinement. `wordings` are the sentences that a person's act tied to it, and `roles` limit whom it fits.

    `revisions` name each version that this one descends from, and end with its own. A suggestion that nobody has
    touched has none.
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

    def __str__(self) -> str:
        notes = {"into": filter(None, [self.merged_into]), "for": self.roles, "tags": self.tags}
        more = "".join(f"; {name} {listed}" for name, names in notes.items() if (listed := ", ".join(names)))
        return f"{self.headline} ({self.status}{more})"

    @property
    def headline(self) -> str:
        return f"Avoid: {self.text}" if self.avoid else self.text

    @property
    def fingerprint(self) -> str:
        """A hash of all that two people could disagree on."""
        return digest(self.text, self.status, self.avoid, self.tags, self.roles, self.merged_into, length=6)

    def revised(self, *others: "Entry") -> Self:
        """The entry as a new version, which descends from its own earlier versions and those of `others`."""
        earlier = tuple(dict.fromkeys((*self.revisions, *(name for other in others for name in other.revisions))))
        return replace(self, revisions=(*earlier, f"{self.fingerprint}-{digest(earlier, length=4)}"))


@dataclass(frozen=True)
class Base:
    """The whole knowledge base. `homes` maps each wording to the id of an entry or of a suggestion."""

    entries: Mapping[str, Entry] = field(default_factory=dict)
    harvests: Mapping[str, Harvest] = field(default_factory=dict)
    homes: Mapping[str, str] = field(default_factory=dict)
    conflicts: Mapping[str, Entry] = field(default_factory=dict)

    @cached_property
    def members(self) -> dict[str, list[str]]:
        """The wordings at each home, oldest first."""
        found: dict[str, list[str]] = {}
        for wording, home in self.homes.items():
            found.setdefault(home, []).append(wording)
        return found

    def successor(self, entry: str) -> str:
        """The entry that stands for this one after its merges. Of a ring, which imports can make, one stands."""
        path = [entry]
        while (found := self.entries.get(path[-1])) and found.merged_into and found.merged_into in self.entries:
            if found.merged_into in path:
                return min(path[path.index(found.merged_into) :])
            path.append(found.merged_into)
        return path[-1]
