"""The pipeline that is being drawn. A workspace has one, kept in a file, so that it outlives the tab and the server."""

import threading
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from mapro_core.files import write_file
from mapro_core.pipeline.edits import EMPTY
from mapro_core.pipeline.formats.source import Source
from mapro_core.pipeline.formats.write import revised
from mapro_core.pipeline.graph import Pipeline
from mapro_core.pipeline.layout import Point, arrange

UNDO_STEPS = 100


@dataclass(frozen=True)
class Draft:
    """`sample` names the sample it began as, whose rows may still suit it.

    `origin` is the source as it was opened. Edits are written into that, so an edit that is taken back loses nothing.
    """

    source: Source = field(default_factory=lambda: Source(EMPTY))
    places: Mapping[str, Point] = field(default_factory=dict)
    sample: str | None = None
    origin: Source | None = None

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
        return replace(self, source=source, places={name: places[name] for name in pipeline.names})


_CODEC = TypeAdapter(Draft)


class Drafts:
    """The current draft, with the steps before and after it. Safe to share between threads."""

    def __init__(self, home: Path) -> None:
        self._path = home / "draft.json"
        self._lock = threading.Lock()
        self.past: deque[Draft] = deque(maxlen=UNDO_STEPS)
        self.undone: deque[Draft] = deque()
        self.current = Draft()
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
