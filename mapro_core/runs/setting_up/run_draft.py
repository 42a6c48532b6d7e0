"""What has been typed and uploaded for a new run. It is stored, so that it outlives the tab and the server."""

import hashlib
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import JsonValue, TypeAdapter, ValidationError

from mapro_core.errors import MaproError
from mapro_core.files import write_file


@dataclass(frozen=True)
class KeptFile:
    name: str
    digest: str


@dataclass(frozen=True)
class _Contents:
    values: Mapping[str, JsonValue] = field(default_factory=dict)
    files: Mapping[str, tuple[KeptFile, ...]] = field(default_factory=dict)


_CODEC = TypeAdapter(_Contents)


class RunDraft:
    """The values that differ from the form's defaults, and the files, each by its field. Safe to share between threads.

    With no folder, nothing is stored and no file can be kept.
    """

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._unstored: dict[str, JsonValue] = {}

    @property
    def _contents(self) -> _Contents:
        """A draft that is missing or damaged is an empty form."""
        try:
            return _CODEC.validate_json((self._folder / "draft.json").read_bytes()) if self._folder else _Contents()
        except (OSError, ValidationError):
            return _Contents()

    @property
    def values(self) -> Mapping[str, JsonValue]:
        return {**self._contents.values, **self._unstored}

    def set(self, name: str, value: JsonValue, *, is_secret: bool = False) -> None:
        """A value that may hold a secret is kept in memory alone, and so is one that the disk refuses."""
        with self._lock:
            self._unstored[name] = value
            values = {other: kept for other, kept in self._contents.values.items() if other != name}
            if not is_secret:
                values[name] = value
            self._save(replace(self._contents, values=values))
            if self._folder and not is_secret:
                del self._unstored[name]

    def forget(self, prefix: str) -> None:
        """Put back the default of each field whose name starts so, and erase its files."""
        with self._lock:
            self._unstored = {name: value for name, value in self._unstored.items() if not name.startswith(prefix)}
            values = {name: value for name, value in self._contents.values.items() if not name.startswith(prefix)}
            files = {name: kept for name, kept in self._contents.files.items() if not name.startswith(prefix)}
            self._save(_Contents(values, files))

    def files(self, name: str) -> tuple[KeptFile, ...]:
        return self._contents.files.get(name, ())

    def read(self, file: KeptFile) -> bytes:
        try:
            return self._path(file).read_bytes()
        except OSError as error:
            raise MaproError(f"The copy of {file.name} cannot be read: {error.strerror}. Upload it again.") from None

    def add_file(self, name: str, file_name: str, content: bytes, *, keep_others: bool = False) -> None:
        with self._lock:
            file = KeptFile(file_name, hashlib.sha256(content).hexdigest()[:32])
            write_file(self._path(file), content, force=True)
            others = tuple(other for other in self.files(name) if keep_others and other.name != file_name)
            self._save(replace(self._contents, files={**self._contents.files, name: (*others, file)}))

    def remove_file(self, name: str, file: KeptFile) -> None:
        with self._lock:
            others = tuple(other for other in self.files(name) if other != file)
            self._save(replace(self._contents, files={**self._contents.files, name: others}))

    def _path(self, file: KeptFile) -> Path:
        assert self._folder is not None
        return self._folder / f"{file.digest}.upload"

    def _save(self, contents: _Contents) -> None:
        if self._folder and contents != self._contents:
            write_file(self._folder / "draft.json", _CODEC.dump_json(contents), force=True)
            in_use = {self._path(file) for files in contents.files.values() for file in files}
            for unused in set(self._folder.glob("*.upload")) - in_use:
                unused.unlink()
