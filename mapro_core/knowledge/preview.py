"""What new runs get of the knowledge base, in words, so that a person sees what an act changes before it is done."""

from collections.abc import Iterable
from dataclasses import dataclass

from mapro_core.knowledge.refinements import Refinement

NOT_USED = "not used"
KEPT_OUT = "kept out of every prompt"


@dataclass(frozen=True)
class Change:
    """What new runs do with a text now, and what they would do."""

    text: str
    before: str
    after: str

    def __str__(self) -> str:
        return f"Now: {self.before}. Then: {self.after}.\n  “{self.text}”"


def changes(before: Iterable[Refinement], after: Iterable[Refinement]) -> tuple[Change, ...]:
    """The texts that runs would start to get come first."""
    was, now = _uses(before), _uses(after)
    found = (Change(text, was.get(text, NOT_USED), now.get(text, NOT_USED)) for text in {*was, *now})
    different = (change for change in found if change.before != change.after)
    return tuple(sorted(different, key=lambda change: (change.after in (NOT_USED, KEPT_OUT), change.text)))


def use_of(refinement: Refinement) -> str:
    """What runs do with the entry once it is approved."""
    entry = refinement.entry
    where = f" of {_listed(entry.pipelines)}" if entry.pipelines else ""
    if entry.avoid:
        return f"avoided by {_agents(refinement)}{where}"
    hurt = refinement.hurt(simulated=False) | refinement.hurt(simulated=True)
    spared = f", but not to {_listed(hurt)}, which it hurt" if hurt else ""
    return f"offered to {_agents(refinement)}{where}{spared}"


def _uses(refinements: Iterable[Refinement]) -> dict[str, str]:
    found: dict[str, set[str]] = {}
    for refinement in refinements:
        entry = refinement.entry
        if entry.status not in ("approved", "retired"):
            continue
        own = KEPT_OUT if entry.status == "retired" else use_of(refinement)
        if entry.status == "approved" and entry.when and not entry.avoid:
            own += f", for the fault “{entry.when}”"
        found.setdefault(entry.text, set()).add(own)
        if entry.status == "retired" or entry.avoid:
            use = own if entry.status == "retired" else f"{own}, as another wording"
            for text in refinement.other_wordings:
                found.setdefault(text, set()).add(use)
    return {text: ", and ".join(sorted(uses)) for text, uses in found.items()}


def _agents(refinement: Refinement) -> str:
    if refinement.entry.roles:
        is_every_place = {"first", "middle", "last"} <= set(refinement.entry.roles)
        return "every agent" if is_every_place else _listed(refinement.entry.roles)
    if not refinement.written_for:
        return "every agent"
    names, places = zip(*refinement.written_for, strict=True)
    return f"{_listed(names)} (or else the {_listed(places)} agents)"


def _listed(names: Iterable[str]) -> str:
    return ", ".join(sorted(set(names)))
