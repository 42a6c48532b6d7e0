"""The files that a pipeline may draw on: those in its folder on disk, or those that were given with it."""

import codecs
import os
import posixpath
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from mapro_core.errors import InputError
from mapro_core.files import decode

MAX_BYTES = 2 * 1024 * 1024
MAX_TOTAL_BYTES = 10 * 1024 * 1024

_PROMPT_SUFFIXES = (".md", ".txt")


class MissingFileError(InputError):
    """A file that the pipeline names is not there."""


class File(NamedTuple):
    """`place` is where in the folder the content lies, with links followed."""

    content: bytes | str
    place: str


Fetch = Callable[[str], File]


@dataclass
class Folder:
    """Reads files as text, and remembers each by its path from the pipeline's folder. See `Source` for the fields."""

    fetch: Fetch
    encoding: str | None = None
    texts: dict[str, str] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)
    marked: list[str] = field(default_factory=list)
    _size: int = 0

    def add(self, name: str, content: bytes | str) -> str:
        """Returns the file's text. The first that is added is the pipeline file."""
        if name not in self.texts:
            self._size += _size(content)
            check_total(self._size)
            self.texts[name] = text_of(name, content, self.encoding)
            if isinstance(content, bytes) and content.startswith(codecs.BOM_UTF8):
                self.marked.append(name)
        return self.texts[name]

    def read(self, written: str) -> str:
        """Take in a file that the pipeline file names. Returns its path in `texts`."""
        path = inside(written)
        if path == next(iter(self.texts)):
            raise InputError(f"{path} is the pipeline file itself. Name a file that holds only the prompt.")
        if path not in self.texts:
            content, place = self.fetch(path)
            self.add(path, content)
            if place != path:
                self.links[path] = place
        return path

    def prompt(self, written: str) -> str:
        """The text of a prompt file, with the line ends that Python would read from it."""
        return self.texts[self.read(written)].replace("\r\n", "\n")


def inside(written: str) -> str:
    """A prompt file's path in its usual form. It must stay in the folder, and away from files that hold secrets."""
    path = posixpath.normpath(written.strip().replace("\\", "/"))
    if path == "." or not path.isprintable():
        raise InputError(f"{written[:200]!r} is not a path. Write one such as prompts/router.md.")
    if leaves_folder(path):
        raise InputError(f"{written} is outside the pipeline's folder. Move the file into it, and give its path there.")
    if any(part.startswith(".") for part in path.split("/")) and not path.lower().endswith(_PROMPT_SUFFIXES):
        raise InputError(f"{written} is hidden, and may hold keys. Put the prompt in a file that ends in .md or .txt.")
    return path


def storable(name: str) -> str:
    """A file's name on Linux may be any bytes, and what is not UTF-8 could not be stored or printed."""
    return os.fsencode(name).decode(errors="replace")


def leaves_folder(path: str) -> bool:
    """`path` has been through `normpath`."""
    return re.match(r"/|~/|[A-Za-z]:|\.\.(/|$)", path) is not None


def on_disk(folder: Path) -> Fetch:
    def fetch(path: str) -> File:
        try:
            root, real = folder.resolve(), (folder / path).resolve()
            if not real.is_relative_to(root):
                raise InputError(f"{path} links to a file outside the pipeline's folder. Put the file itself there.")
            if not real.is_file():
                raise MissingFileError(
                    f"There is no file {path} in {root}. Check the path, which starts from that folder."
                )
        except (OSError, RuntimeError) as error:  # Before Python 3.13, a circle of links is a RuntimeError.
            raise InputError(f"{path} cannot be read ({error}). Check the path.") from None
        place = inside(storable(real.relative_to(root).as_posix()))
        return File(read_bytes(real), place)

    return fetch


def among(given: Mapping[str, bytes | str], folder: str) -> Fetch:
    """Files that were given together. A browser sends no folders, so a file with none is known by its name alone."""
    names = {normalize("NFC", name): name for name in given}
    taken: dict[str, str] = {}

    def fetch(path: str) -> File:
        wanted = normalize("NFC", path)
        name = names.get(posixpath.join(normalize("NFC", folder), wanted)) or names.get(posixpath.basename(wanted))
        if name is None:
            raise MissingFileError(
                f"{path} is missing. Upload it together with the pipeline file, or the folder as a zip."
            )
        if taken.setdefault(name, path) != path:
            raise InputError(f"{name} could be {taken[name]} or {path}. Upload the folder as a zip.")
        return File(given[name], path)

    return fetch


def read_bytes(path: Path, most: int = MAX_BYTES) -> bytes:
    """At most one byte more than `most`, which is enough to refuse the file."""
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name the pipeline file in it, such as pipeline.yaml or tasks.yaml.")
        with path.open("rb") as file:
            return file.read(most + 1)
    except OSError as error:
        raise InputError(f"The file {path} cannot be read ({error.strerror}). Check the path.") from None


def text_of(name: str, content: bytes | str, encoding: str | None) -> str:
    if _size(content) > MAX_BYTES:
        raise InputError(f"{name} is larger than 2 MB, the limit for a pipeline or prompt file. Shorten or split it.")
    text = content.removeprefix("\ufeff") if isinstance(content, str) else decode(content, name, encoding)
    if isinstance(content, bytes) and "\0" in text:
        raise InputError(f"{name} is not plain text. Save it as UTF-8 text.")
    return text


def check_total(size: int) -> None:
    if size > MAX_TOTAL_BYTES:
        raise InputError("A pipeline's files are larger than 10 MB in all, which is the limit. Leave some out.")


def _size(content: bytes | str) -> int:
    return len(content.encode(errors="replace") if isinstance(content, str) else content)
