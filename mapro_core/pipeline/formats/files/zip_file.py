"""A pipeline's folder as one zip file. It is only ever read in memory."""

import io
import posixpath
import stat
import zipfile
import zlib
from collections.abc import Mapping

from mapro_core.errors import InputError
from mapro_core.pipeline.formats.files.folder import MAX_TOTAL_BYTES, leaves_folder

MAX_ENTRIES = 2000

_MODE_SHIFT = 16  # A Unix file mode is the upper half of an entry's attributes.


def zipped(files: Mapping[str, str]) -> bytes:
    """The same files always give the same bytes."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFREG | 0o644) << _MODE_SHIFT
            archive.writestr(entry, text, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def unzipped(name: str, content: bytes) -> dict[str, bytes]:
    """Each file by its path, without those that an operating system or git adds."""
    if len(content) > MAX_TOTAL_BYTES:
        raise _too_large(name)
    try:
        # The zip programs of macOS and Linux write names in UTF-8 without saying so.
        with zipfile.ZipFile(io.BytesIO(content), metadata_encoding="utf-8") as archive:
            entries = _entries(name, archive)
            # A stated size may be false, so no more than it is unpacked.
            return {path: archive.open(entry).read(entry.file_size + 1) for path, entry in entries.items()}
    except UnicodeDecodeError:
        raise InputError(
            f"{name} holds a file whose name is not in UTF-8. Upload the files together, or rename it with the "
            "letters a to z and zip the folder again."
        ) from None
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, RuntimeError):
        raise InputError(f"{name} is damaged, has a password or is no zip file. Zip the folder again.") from None


def _entries(name: str, archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    entries: dict[str, zipfile.ZipInfo] = {}
    for entry in archive.infolist():
        written = entry.filename.replace("\\", "/")
        path = posixpath.normpath(written)
        if written.endswith("/") or {"__MACOSX", ".DS_Store", ".git"}.intersection(path.split("/")):
            continue
        if leaves_folder(path):
            raise InputError(f"{name} holds {written!r}, which is outside its folder. Zip the folder again.")
        if stat.S_ISLNK(entry.external_attr >> _MODE_SHIFT):
            raise InputError(f"{name} holds the link {path!r}. Put the file itself there.")
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"{name} is packed by an unusual method. Zip the folder again, with default settings.")
        if path in entries:
            raise InputError(f"{name} holds {path!r} twice. Zip the folder again.")
        entries[path] = entry
    if len(entries) > MAX_ENTRIES or sum(entry.file_size for entry in entries.values()) > MAX_TOTAL_BYTES:
        raise _too_large(name)
    if not entries:
        raise InputError(f"{name} holds no files. Zip the pipeline file with its prompt files.")
    return entries


def _too_large(name: str) -> InputError:
    return InputError(
        f"{name} holds more than 10 MB or {MAX_ENTRIES:,} files, which is the limit. "
        "Zip only the pipeline file and its prompt files."
    )
