"""The pipeline that is being drawn. A workspace has one, kept in a file, so that it outlives the tab and the server."""

import secrets
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from mapro_core.errors import InputError, MaproError
from mapro_core.files import write_file
from mapro_core.pipeline.edits import EMPTY, change_agent
from mapro_core.pipeline.formats.source import Source
from mapro_core.pipeline.formats.write import revised
from mapro_core.pipeline.graph import Agent, Pipeline
from mapro_core.pipeline.layout import Point, arrange

UNDO_STEPS = 100


@dataclass(frozen=True)
class Draft:
    """`sample` names the sample it began as, whose rows may still suit it.

    `origin` is the source as it was opened. Edits are written into that, so an edit that is taken back loses nothing.
    `ids` stay with the agents when these are renamed.
    """

    source: Source = field(default_factory=lambda: Source(EMPTY))
    places: Mapping[str, Point] = field(default_factory=dict)
    sample: str | None = None
    origin: Source | None = None
    ids: Mapping[str, str] = field(default_factory=dict)

    @staticmethod
    def opened(source: Source, sample: str | None = None) -> "Draft":
        return Draft(source, arrange(source.pipeline), sample, source if source.pipeline.agents else None)

    @property
    def pipeline(self) -> Pipeline:
        return self.source.pipeline

    def edited(self, pipeline: Pipeline, moved: Mapping[str, Point] | None = None) -> "Draft":
        """`moved` must place any agent that is new."""
        if not pipeline.agents:
            return Draft(Source(pipeline))
        places = {**self.places, **(moved or {})}
        source = self.source if pipeline == self.pipeline else revised(self.origin or self.source, pipeline)
        ids = {name: self.id_of(name) if name in self.places else secrets.token_hex(4) for name in pipeline.names}
        places = {name: places[name] for name in pipeline.names}
        return replace(self, source=source, places=places, ids={name: own for name, own in ids.items() if own != name})

    def with_agent(self, name: str, changed: Agent) -> "Draft":
        if name not in self.places:
            raise InputError(f"Agent {name!r} has been renamed or deleted, perhaps in another tab. Choose it again.")
        pipeline = change_agent(self.pipeline, name, changed)
        ids, places = {**self.ids, changed.name: self.id_of(name)}, {**self.places, changed.name: self.places[name]}
        return replace(self, ids=ids, places=places).edited(pipeline)

    def id_of(self, name: str) -> str:
        return self.ids.get(name, name)

    def agent_with(self, own_id: str) -> Agent:
        return next(agent for agent in self.pipeline.agents if self.id_of(agent.name) == own_id)


@dataclass(frozen=True)
class Field:
    """One value of a draft that a person can enter. `is_in` says whether a draft still has a place for it."""

    key: str
    title: str
    read: Callable[[Draft], Any]
    write: Callable[[Draft, Any], Draft]
    is_in: Callable[[Draft], bool]


@dataclass(frozen=True)
class Unsaved:
    """Text that was typed and refused."""

    field: Field
    text: str
    reason: str
    is_conflict: bool
    at: int


_CODEC = TypeAdapter(Draft)


class Drafts:
    """The current draft, with the steps before and after it. Safe to share between threads."""

    def __init__(self, home: Path) -> None:
        self._path = home / "draft.json"
        self._lock = threading.RLock()
        self.past: deque[Draft] = deque(maxlen=UNDO_STEPS)
        self.undone: deque[Draft] = deque()
        self.current = Draft()
        self._unsaved: dict[str, Unsaved] = {}
        self.set_aside: Path | None = None
        if self._path.exists():
            try:
                self.current = _CODEC.validate_json(self._path.read_bytes())
            except ValidationError:
                self.set_aside = self._path.replace(self._path.with_suffix(".damaged"))

    def change(self, edit: Callable[[Draft], Draft]) -> None:
        with self._lock:
            if (after := edit(self.current)) != self.current:
                self._move_to(after, self.past)
                self.undone.clear()

    def open(self, draft: Draft) -> None:
        with self._lock:
            self.change(lambda _: draft)
            self._unsaved.clear()

    @property
    def unsaved(self) -> dict[str, Unsaved]:
        """By the key of the field. They are kept until the server stops."""
        with self._lock:
            return {key: found for key, found in self._unsaved.items() if found.field.is_in(self.current)}

    def enter(self, entry: Field, typed: Any, seen: Any) -> None:
        """Save what a person entered over the value that they had `seen`. Text that cannot be saved is kept."""
        with self._lock:
            if not entry.is_in(self.current):
                raise InputError(f"There is no longer a place for {entry.title}: another tab removed it. Undo that.")
            waiting = self._unsaved.pop(entry.key, None)
            saved = entry.read(self.current)
            is_text = isinstance(typed, str) and isinstance(saved, str)
            changed_elsewhere = saved != seen or (waiting is not None and waiting.is_conflict)
            if is_text and saved != typed and changed_elsewhere:
                reason = "It was changed in another tab while this was typed."
                self._unsaved[entry.key] = Unsaved(entry, typed, reason, True, time.monotonic_ns())
                return
            try:
                self.change(lambda draft: entry.write(draft, typed))
            except MaproError as error:
                if not is_text:
                    raise
                self._unsaved[entry.key] = Unsaved(entry, typed, str(error), False, time.monotonic_ns())

    def insist(self, key: str) -> None:
        """Save a text over what another tab wrote."""
        with self._lock:
            if waiting := self.unsaved.get(key):
                self.discard(key)
                self.enter(waiting.field, waiting.text, waiting.field.read(self.current))

    def discard(self, key: str) -> None:
        with self._lock:
            self._unsaved.pop(key, None)

    def undo(self) -> None:
        self._step(self.past, self.undone)

    def redo(self) -> None:
        self._step(self.undone, self.past)

    def _step(self, ahead: deque[Draft], behind: deque[Draft]) -> None:
        with self._lock:
            if ahead:
                self._move_to(ahead[-1], behind)
                ahead.pop()

    def _move_to(self, draft: Draft, behind: deque[Draft]) -> None:
        write_file(self._path, _CODEC.dump_json(draft), force=True)
        behind.append(self.current)
        self.current = draft
