"""Turn a file's bytes into text, and write files whole without replacing one unasked."""

import codecs
import errno
import os
import secrets
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import webencodings

from mapro_core.errors import InputError, MaproError


class EncodingError(InputError):
    """A file is not text in the encoding that was assumed or named. The app answers it with a field for the name."""


def decode(content: bytes, name: str, encoding: str | None = None) -> str:
    """The text of the file called `name`. A byte-order mark decides, then `encoding`, and otherwise it is UTF-8."""
    try:
        text: str = webencodings.decode(content, _encoding(encoding or "utf-8"), errors="strict")[0]
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise EncodingError(
            f"{name}, line {line}: not {encoding or error.encoding.upper()} text. Name the file's encoding with "
            "--encoding, such as windows-1252, or save it as UTF-8."
        ) from None
    return text


def _encoding(name: str) -> webencodings.Encoding:
    try:
        "a".encode(name)  # Unlike `codecs.lookup`, this refuses the codecs that are not for text, such as zlib.
    except (LookupError, ValueError):
        raise EncodingError(f"There is no encoding {name!r}. Use a name such as windows-1252 or shift_jis.") from None
    return webencodings.Encoding(name, codecs.lookup(name))


def check_writable(paths: Iterable[Path], *, force: bool = False) -> None:
    """Refuse a path that is taken. Call it before costly work whose result goes there."""
    for path in paths:
        try:
            is_folder, is_file = path.is_dir(), path.is_file()
        except OSError as error:
            raise _write_error(path, error) from error
        if is_folder:
            raise InputError(f"{path} is a folder. Name a file.")
        if is_file and not force:
            raise _exists(path)


def write_file(path: Path, content: bytes, *, force: bool = False) -> None:
    write_files({path: content}, force=force)


def write_files(contents: Mapping[Path, bytes], *, force: bool = False) -> None:
    """Write every file beside its place first, so that a taken name or a full disk changes none of them."""
    check_writable(contents, force=force)
    temporaries: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            if path.exists() and not path.is_file():  # A pipe or a device, such as /dev/stdout.
                path.write_bytes(content)
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            temporaries[path] = _link_target(path).with_name(f".mapro-{secrets.token_hex(6)}.tmp")
            _write_to_disk(temporaries[path], content)
        for path, temporary in temporaries.items():
            _put_in_place(temporary, path, force)
    except OSError as error:
        raise _write_error(path, error) from error
    finally:
        for temporary in temporaries.values():
            with suppress(OSError):
                temporary.unlink()


def _write_to_disk(path: Path, content: bytes) -> None:
    with path.open("xb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _put_in_place(temporary: Path, path: Path, force: bool) -> None:
    place = _link_target(path)
    if not force:
        try:
            place.touch(exist_ok=False)  # Claims the name, in case another process has taken it since the check.
        except FileExistsError:
            raise _exists(path) from None
    elif place.exists():
        shutil.copymode(place, temporary)
    temporary.replace(place)


def _link_target(path: Path) -> Path:
    """A link stays a link, and the file that it names is written."""
    return Path(os.path.realpath(path))


def _exists(path: Path) -> InputError:
    return InputError(f"{path} already exists. Choose another name, or replace it with --force.")


def _write_error(path: Path, error: OSError) -> MaproError:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return MaproError(f"Cannot write {path}: {error.strerror}. Free some space, or choose another place.")
    return InputError(f"Cannot write {path}: {error.strerror}. Choose another place.")
