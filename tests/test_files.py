import errno
import os

import pytest

from mapro_core.errors import InputError, MaproError
from mapro_core.files import decode, write_file, write_files

TEXT = "input\nUn café à 3 €?"


@pytest.mark.parametrize(
    ("saved_as", "named"),
    [("utf-8", None), ("utf-8-sig", None), ("utf-16", None), ("utf-16", "cp1252"), ("cp1252", "Windows-1252")],
)
def test_a_byte_order_mark_decides_and_then_the_named_encoding(saved_as, named):
    assert decode(TEXT.encode(saved_as), "a.csv", named) == TEXT


def test_pythons_names_for_encodings_are_known():
    assert decode("é".encode("cp850"), "a.csv", "cp850") == "é"


@pytest.mark.parametrize(
    ("named", "message"), [(None, r"a\.csv, line 2: not UTF-8.*--encoding"), ("zlib", "no encoding"), ("x", "'x'")]
)
def test_other_bytes_are_refused_with_the_place_and_the_remedy(named, message):
    with pytest.raises(InputError, match=message):
        decode(TEXT.encode("cp1252"), "a.csv", named)


def test_one_taken_name_stops_every_write_unless_forced(tmp_path):
    new, taken = tmp_path / "new", tmp_path / "deep" / "taken"
    write_file(taken, b"mine")
    taken.chmod(0o600)
    with pytest.raises(InputError, match=r"taken already exists.*--force"):
        write_files({new: b"1", taken: b"2"})
    assert not new.exists() and taken.read_bytes() == b"mine"
    write_files({new: b"1", taken: b"2"}, force=True)
    assert (new.read_bytes(), taken.read_bytes(), taken.stat().st_mode & 0o777) == (b"1", b"2", 0o600)


def test_a_full_disk_leaves_the_earlier_file_whole_and_nothing_else(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_file(tmp_path / "run", b"earlier")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(MaproError, match="No space"):
        write_file(tmp_path / "run", b"later", force=True)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"earlier"]
