"""Reads the knowledge file: YAML with a list of `entries`, and the `runs` that their evidence is from."""

from collections import Counter
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from mapro_core.errors import InputError
from mapro_core.knowledge.curating import tidied
from mapro_core.knowledge.records import MOST_CHARACTERS, Entry, Harvest, Outcome, Place, Sighting, Status, id_of
from mapro_core.knowledge.sharing import Shared
from mapro_core.pipeline.formats.document import load, plain
from mapro_core.pipeline.formats.native import known_fields
from mapro_core.search.records import Estimate

FORMAT = 1
MOST_BYTES = 20_000_000
Form = TypeVar("Form", bound=BaseModel)

_lower = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
_split = BeforeValidator(lambda value: value.split(",") if isinstance(value, str) else value)
Id = Annotated[str, _lower, Field(pattern=r"^[\w.-]{1,60}$")]
Names = Annotated[tuple[str, ...], _split]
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


class _Entry(BaseModel):
    id: Id | None = None
    text: str
    status: Annotated[Status, _lower] = "approved"
    avoid: bool = False
    tags: Names = ()
    roles: Names = ()
    merged_into: Id | None = None
    revisions: Names = ()
    wordings: Annotated[
        dict[Annotated[str, Field(max_length=MOST_CHARACTERS)], dict[str, dict[str, Any]] | None],
        BeforeValidator(lambda value: dict.fromkeys(map(str, value)) if isinstance(value, list) else value),
    ] = {}


class _File(BaseModel):
    format: int = FORMAT
    entries: list[Any] = []
    runs: dict[Id, dict[str, Any]] = {}


def read_shared(name: str, content: bytes) -> Shared:
    try:
        if len(content) > MOST_BYTES:
            raise InputError(f"The file is over {MOST_BYTES // 10**6} MB, which is the limit. Split its entries.")
        # A key pasted from a web page may be followed by a space that YAML does not take for one.
        text = content.decode("utf-8-sig").replace(":\N{NO-BREAK SPACE}", ": ")
        return _shared(plain(load(text, scale=5)))
    except UnicodeDecodeError:
        raise InputError(f"{name} is not UTF-8 text. Save it as UTF-8.") from None
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _shared(document: Any) -> Shared:
    if isinstance(document, list):
        document = {"entries": document}
    if not isinstance(document, dict):
        raise InputError("This is not a knowledge file. Write 'entries:', and under it '- text: Be brief.' for each.")
    if str(document.get("format", FORMAT)) != str(FORMAT):
        raise InputError(f"This release reads format {FORMAT} only. Upgrade MAPRO, or remove the 'format' line.")
    file = _read(_File, document, "at the top of the file")
    runs = {run: _read(_Run, fields, f"in run {run}") for run, fields in file.runs.items()}
    sightings: dict[str, dict[int, Sighting]] = {run: {} for run in runs}
    entries, suggestions = [], {}
    for number, item in enumerate(file.entries, 1):
        if item is None:
            continue
        where = f"in entry {number}"
        read = _read(_Entry, item if isinstance(item, dict) else {"text": item}, where)
        for text, seen in read.wordings.items():
            for link, fields in (seen or {}).items():
                run, sighting = _sighting(text, link, fields, f"in evidence {link} of entry {number}")
                if run not in runs:
                    raise InputError(f"Run {run} {where} is missing from 'runs'. Export the file again.")
                sightings[run][sighting.candidate] = sighting
        entry = _entry(read, number)
        if read.status == "suggested" and not (read.revisions or read.tags or read.roles) and _is_seen(read):
            suggestions[entry.id] = tuple(read.wordings)
        else:
            entries.append(entry)
    entries = list(dict.fromkeys(entries))
    if twice := [key for key, count in Counter(entry.id for entry in entries).items() if count > 1]:
        text = next(entry.text for entry in entries if entry.id == twice[0])
        raise InputError(f"Entry {twice[0]} ({text!r}) appears twice, with differences. Remove one.")
    harvests = {
        run: Harvest(runs[run].task, runs[run].simulated, runs[run].progress, tuple(seen[i] for i in sorted(seen)))
        for run, seen in sightings.items()
        if seen
    }
    return Shared(tuple(entries), suggestions, harvests)


def _is_seen(read: _Entry) -> bool:
    return any(text.split() == read.text.split() for text in read.wordings) and any(read.wordings.values())


def _entry(read: _Entry, number: int) -> Entry:
    """An entry that was typed or changed in the file is a new version of the last one that it lists."""
    if read.status == "merged" and not read.merged_into:
        raise InputError(f"Entry {number} is merged, but has no 'merged_into'. Give the id, or another status.")
    merged_into = read.merged_into if read.status == "merged" else None
    fields = (read.status, read.avoid, read.tags, read.roles, merged_into, tuple(read.wordings), read.revisions)
    try:
        entry = tidied(Entry(read.id or id_of(read.text), read.text, *fields))
    except InputError as error:
        raise InputError(f"Entry {number}: {error}") from None
    return entry if entry.revisions and entry.revisions[-1].startswith(entry.fingerprint) else entry.revised()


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
