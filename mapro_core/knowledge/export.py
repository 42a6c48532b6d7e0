"""Writes the knowledge file and the playbook. Neither holds a row or the reason for a veto."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from textwrap import indent

from mapro_core.knowledge.evidence import Seen, breakdown
from mapro_core.knowledge.file import FORMAT
from mapro_core.knowledge.records import Base
from mapro_core.knowledge.refinements import Refinement
from mapro_core.search.records import Estimate

_BARE = re.compile(r"(?!(?:null|true|false|yes|no|on|off|y|n)$)[a-z][\w-]*", re.ASCII | re.IGNORECASE)
_UNPRINTABLE = re.compile("[\x7f-\xa0\u2028\u2029\ufeff\ufffe\uffff]")
_MARKUP = re.compile(r"([\\`*_\[\]<>!|#$~&])")
_LONGEST_KEY = 1000  # YAML wants a longer one marked with "?"


def to_yaml(base: Base, refinements: Mapping[str, Refinement]) -> str:
    """One fact a line, in the order of the ids, so that a change shows in a diff as itself."""
    unlisted = (Refinement(entry, ()) for entry in base.entries.values() if not entry.is_listed)
    ordered = sorted((*refinements.values(), *unlisted), key=lambda refinement: refinement.entry.id)
    entries = [line for refinement in ordered for line in _entry_lines(refinement)]
    runs = [
        f"  {run}: {_flow({'task': harvest.task, 'simulated': harvest.simulated, 'progress': harvest.progress})}"
        for run, harvest in sorted(base.harvests.items())
    ]
    lines = [
        f"format: {FORMAT}",
        "entries:" if entries else "entries: []",
        *entries,
        *(["runs:", *runs] if runs else []),
    ]
    return "\n".join(lines) + "\n"


def to_playbook(refinements: Iterable[Refinement]) -> str:
    """The approved entries as Markdown, the strongest evidence first."""

    def strength(refinement: Refinement) -> tuple[float, int, str]:
        evidence = refinement.evidence(simulated=False)
        return -evidence.effect.interval[0] if evidence.effect else 0.0, -evidence.recurrence, refinement.entry.text

    approved = sorted((refinement for refinement in refinements if refinement.entry.status == "approved"), key=strength)
    parts = ["# Prompt playbook"]
    for title, avoid in (("Use", False), ("Avoid", True)):
        if chosen := [refinement for refinement in approved if refinement.entry.avoid == avoid]:
            parts += [f"## {title}", *(f"{_heading(each.entry.text)}\n\n{_facts(each)}" for each in chosen)]
    return "\n\n".join(parts if approved else [*parts, "No entry has been approved yet."]) + "\n"


def _entry_lines(refinement: Refinement) -> Iterator[str]:
    entry = refinement.entry
    yield f"  - id: {_flow(entry.id)}"
    for name in (
        "when",
        "text",
        "status",
        "avoid",
        "tags",
        "roles",
        "pipelines",
        "merged_into",
        "wordings",
        "revisions",
    ):
        if value := getattr(entry, name):
            yield f"    {name}: {_flow(value)}"
    seen: dict[str, list[Seen]] = {}
    for each in refinement.seen:
        seen.setdefault(each.sighting.text, []).append(each)
    if seen:
        yield "    evidence:"
    for text, sightings in sorted(seen.items()):
        yield f"      {key}:" if len(key := _flow(text)) < _LONGEST_KEY else f"      ? {key}\n      :"
        for run, _, sighting in sightings:
            fields = vars(sighting) | {"candidate": None, "text": None}
            yield f"        {run}/{sighting.candidate}: {_flow(fields)}"


def _flow(value: object) -> str:
    """A value on one line, without its empty fields. A JSON string is a YAML one too."""
    if isinstance(value, dict):
        filled = (
            f"{name}: {_flow(item)}" for name, item in value.items() if item or name in ("task", "agent", "model")
        )
        return "{" + ", ".join(filled) + "}"
    if isinstance(value, Estimate):
        return _flow((value.mean, value.sd))
    if isinstance(value, tuple):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if isinstance(value, str) and _BARE.fullmatch(value):
        return value
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))


def _heading(text: str) -> str:
    """A section goes under its first line, as a block that can be copied."""
    first, *rest = text.splitlines()
    return f"### {_escaped(first)}\n\n{indent(text, '    ')}" if rest else f"### {_escaped(first)}"


def _facts(refinement: Refinement) -> str:
    entry, real = refinement.entry, refinement.seen_in(simulated=False)
    facts = [f"For the fault: {entry.when}"] if entry.when else []
    facts.append(str(refinement.evidence(simulated=False)) if real else "No evidence from real runs yet.")
    parts = [(f"{aspect} {name}", found.effect.verdict) for aspect, name, found in breakdown(real) if found.effect]
    named = {
        "Helped": [name for name, verdict in parts if verdict == "helped"],
        "Hurt": [name for name, verdict in parts if verdict == "hurt"],
        "For": entry.roles,
        "Only in": entry.pipelines,
        "Tags": entry.tags,
    }
    facts += [f"{title}: {', '.join(names)}." for title, names in named.items() if names]
    if refinement.seen_in(simulated=True):
        facts.append(f"Simulated, from practice runs: {refinement.evidence(simulated=True)}")
    return "\n".join(f"- {_escaped(fact)}" for fact in facts)


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\1", " ".join(text.split()))
