"""Read a pipeline from a file of any supported format."""

from collections.abc import Mapping
from pathlib import Path, PurePath

from mapro_core.errors import InputError
from mapro_core.pipeline.formats.document import load
from mapro_core.pipeline.formats.native import read_native
from mapro_core.pipeline.formats.source import Source

__all__ = ["Source", "decode", "parse_pipeline", "read_pipeline"]

MAX_BYTES = 2_000_000


def read_pipeline(path: str | Path) -> Source:
    path = Path(path)
    return parse_pipeline({path.name: decode(path.name, path.read_bytes())})


def decode(name: str, content: bytes) -> str:
    return content.decode("utf-8-sig")


def parse_pipeline(files: Mapping[str, str]) -> Source:
    [(name, text)] = files.items()
    document = load(text, as_json=name.endswith(".json"))
    if not isinstance(document, dict):
        raise InputError(f"{name} is not a pipeline file.")
    return Source(read_native(document, PurePath(name).stem), (), "pipeline", dict(files))
