"""Reads the knowledge file: YAML with a list of `entries`, and the `runs` that their evidence is from."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError

from mapro_core.document import load, plain, unfenced
from mapro_core.errors import InputError
from mapro_core.files import decode
from mapro_core.knowledge.curating import tidied
from mapro_core.knowledge.grouping import ties
from mapro_core.knowledge.records import (
    MOST_BYTES,
    MOST_CHARACTERS,
    MOST_WHEN_CHARACTERS,
    Base,
    Entry,
    Harvest,
    Outcome,
    Place,
    Sighting,
    Status,
    id_of,
    wording_of,
)
from mapro_core.knowledge.sharing import Shared
from mapro_core.pipeline.formats.fields import known_fields
from mapro_core.search.records import Estimate
from mapro_core.search.refinement_names import tidy_name

FORMAT = 2
Form = TypeVar("Form", bound=BaseModel)

_lower = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
_split = BeforeValidator(lambda value: value.split(",") if isinstance(value, str) else value)
Id = Annotated[str, _lower, Field(pattern=r"^[\w.-]{1,60}$")]
Names = Annotated[tuple[str, ...], _split]
Count = Annotated[int, Field(ge=0, le=10**6)]
Wording = Annotated[str, Field(max_length=MOST_CHARACTERS)]
Reading = tuple[Annotated[float, Field(ge=-1e3, le=1e3)], Annotated[float, Field(ge=1e-4, le=1e3)]]


class _Run(BaseModel):
    task: str
    simulated: bool = False
    progress: int = Field(0, ge=0, lt=2**62)


class _Sighting(BaseModel):
    agent: str
    place: Annotated[Place, _lower]
    model: str
    outcome: Annotated[Outcome, _lower]
    deleted: bool = False
    effect: Reading | None = None
    trial: str = ""
    seeded_by: Id | None = None
    judged: Reading | None = None
    when: str = Field("", max_length=MOST_WHEN_CHARACTERS)
    name: Annotated[str, AfterValidator(tidy_name)] = ""
    general: bool = False
    rewrote: bool = False
    fixed: Count = 0
    failing: Count = 0
    broke: Count = 0
    passing: Count = 0
    group: Id | Literal[""] = ""


class _Entry(BaseModel):
    """Format 1 had the evidence under `wordings`."""

    id: Id | None = None
    when: str = ""
    text: str
    status: Annotated[Status, _lower] = "approved"
    avoid: bool = False
    tags: Names = ()
    roles: Names = ()
    pipelines: Names = ()
    merged_into: Id | None = None
    revisions: Names = ()
    wordings: Annotated[
        dict[Wording, dict[str, dict[str, Any]] | None],
        BeforeValidator(lambda value: dict.fromkeys(map(str, value)) if isinstance(value, list) else value),
    ] = {}
    evidence: dict[Wording, dict[str, dict[str, Any]] | None] = {}


class _File(BaseModel):
    format: int = FORMAT
    entries: list[Any] = []
    runs: dict[Id, dict[str, Any]] = {}


def read_shared(name: str, content: bytes, encoding: str | None = None) -> Shared:
    if len(content) > MOST_BYTES:
        raise InputError(f"{name} is over {MOST_BYTES // 10**6} MB, which is the limit. Split its entries.")
    # A key pasted from a web page may be followed by a space that YAML does not take for one.
    text = unfenced(decode(content, name, encoding)).replace(":\N{NO-BREAK SPACE}", ": ")
    try:
        return _shared(plain(load(text, scale=5)))
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _shared(document: Any) -> Shared:
    if isinstance(document, list):
        document = {"entries": document}
    if not isinstance(document, dict):
        raise InputError("This is not a knowledge file. Write 'entries:', and under it '- text: Be brief.' for each.")
    if str(document.get("format", FORMAT)) not in ("1", str(FORMAT)):
        raise InputError(f"This release reads formats 1 and {FORMAT}. Upgrade MAPRO, or remove the 'format' line.")
    file = _read(_File, document, "at the top of the file")
    runs = {run: _read(_Run, fields, f"in run {run}") for run, fields in file.runs.items()}
    sightings: dict[str, dict[int, Sighting]] = {run: {} for run in runs}
    entries, has_revisions = [], False
    for number, item in enumerate(file.entries, 1):
        if item is None:
            continue
        where = f"in entry {number}"
        read = _read(_Entry, item if isinstance(item, dict) else {"text": item}, where)
        entry, has_revisions = _entry(read, number), has_revisions or bool(read.revisions)
        for group, evidence in ((entry.id, read.wordings), ("", read.evidence)):
            for run, sighting in _evidence(evidence, group, number):
                if run not in runs:
                    raise InputError(f"Run {run} {where} is missing from 'runs'. Export the file again.")
                sightings[run][sighting.candidate] = sighting
        if not _is_untouched(read):
            entries.append(entry)
    entries = list(dict.fromkeys(entries))
    if twice := [key for key, count in Counter(entry.id for entry in entries).items() if count > 1]:
        text = next(entry.text for entry in entries if entry.id == twice[0])
        raise InputError(f"Entry {twice[0]} ({text!r}) appears twice, with differences. Remove one.")
    harvests = {
        run: Harvest(runs[run].task, runs[run].simulated, runs[run].progress, tuple(seen[i] for i in sorted(seen)))
        for run, seen in sightings.items()
    }
    homes = ties(Base().with_entries(*entries))
    apart = (replace(e, wordings=tuple(w for w in e.wordings if homes[wording_of(w)] == e.id)) for e in entries)
    return Shared(tuple(apart), harvests, is_typed=not runs and not has_revisions)


def _is_untouched(read: _Entry) -> bool:
    """Whether it is a suggestion as its evidence gives it."""
    evidence = read.wordings | read.evidence
    is_seen = any(seen and text.split() == read.text.split() for text, seen in evidence.items())
    return is_seen and read.status == "suggested" and not (read.revisions or read.tags or read.roles)


def _evidence(
    evidence: Mapping[str, Mapping[str, dict[str, Any]] | None], group: str, number: int
) -> Iterator[tuple[str, Sighting]]:
    for text, seen in evidence.items():
        for link, fields in (seen or {}).items():
            yield _sighting(text, link, {"group": group, **fields}, f"in evidence {link} of entry {number}")


def _entry(read: _Entry, number: int) -> Entry:
    """An entry that was typed or changed in the file is a new version of the last one that it lists."""
    if read.status == "merged" and not read.merged_into:
        raise InputError(f"Entry {number} is merged, but has no 'merged_into'. Give the id, or another status.")
    merged_into = read.merged_into if read.status == "merged" else None
    fields = (read.status, read.avoid, read.tags, read.roles, merged_into, tuple(read.wordings), read.revisions)
    try:
        entry = tidied(Entry(read.id or id_of(read.text), read.text, *fields, read.when, read.pipelines))
    except InputError as error:
        raise InputError(f"Entry {number}: {error}") from None
    return entry if entry.revisions and entry.revisions[-1].startswith(entry.fingerprint) else entry.derived()


def _sighting(text: str, link: str, fields: dict[str, Any], where: str) -> tuple[str, Sighting]:
    run, _, candidate = link.lower().partition("/")
    if not (candidate.isdecimal() and len(candidate) < 10):
        raise InputError(f"The key {where} is not a run and a number, such as r1a2b3c4d/17. Export the file again.")
    read = _read(_Sighting, fields, where)
    values: dict[str, Any] = {name: Estimate(*value) if isinstance(value, tuple) else value for name, value in read}
    return run, Sighting(int(candidate), text, **values)


def _read(form: type[Form], fields: dict[str, Any], where: str) -> Form:
    try:
        return form.model_validate(known_fields(fields, tuple(form.model_fields), where))
    except ValidationError as error:
        fault = error.errors()[0]
        reason = "missing" if fault["type"] == "missing" else f"wrong. {fault['msg'].replace('Input', 'It')}"
        remedy = "Put the text in quotes." if fault["type"] == "string_type" else "Correct it."
        raise InputError(f"{fault['loc'][0]!r} {where} is {reason}. {remedy}") from None
