"""Name, load and call a function of the user's: their own executor, a metric or a tool."""

import asyncio
import hashlib
import importlib
import importlib.util
import inspect
import os
import re
import sys
import traceback
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from mapro_core.errors import InputError, MaproError
from mapro_core.execution.parse_errors import may_come_from_a_reply
from mapro_core.models.calls import UnansweredError

Function = Callable[..., Any]

_REFERENCE = re.compile(r"(?P<place>.+\.py|[\w.]+):(?P<name>[^\W\d]\w*)")
_UNSAVED = "unsaved"
LONGEST_QUOTE = 500  # characters of an error's own message


class UnreadableError(InputError):
    """The function raised what code may raise on a reply that it did not expect. That is its `__cause__`."""


def is_reference(text: str) -> bool:
    return bool(_REFERENCE.fullmatch(text))


def reference(function: Function | str) -> str:
    """Text from which `load` finds the function again, in any folder. A lambda or a notebook cell gets a stand-in."""
    if isinstance(function, str):
        place, name = _parts(function)
        return f"{Path(place).expanduser().resolve()}:{name}" if place.endswith(".py") else function
    name = getattr(function, "__name__", "")
    module_globals = getattr(inspect.unwrap(function), "__globals__", {})
    if module_globals.get(name) is not function or not Path(module_globals.get("__file__", "")).is_file():
        return f"{_UNSAVED}:{name if name.isidentifier() else 'function'}"
    in_package = module_globals.get("__package__") and module_globals["__name__"] != "__main__"
    return f"{module_globals['__name__'] if in_package else Path(module_globals['__file__']).resolve()}:{name}"


def load(function: Function | str) -> Function:
    """The function that "file.py:name" or "package.module:name" refers to."""
    if not isinstance(function, str):
        return function
    place, name = _parts(function)
    if place == _UNSAVED:
        raise InputError(
            f"The function {name} was not defined at the top level of a file, so it cannot be loaded again. "
            "Move it there, and start a new run."
        )
    is_file = place.endswith(".py")
    path = Path(place).expanduser().resolve()
    if is_file and not path.is_file():
        raise InputError(f"There is no file {path}. Check the path in {function}.")
    _let_import_from(path.parent)
    with _reporting(f"Loading {place}"):
        found = getattr(_import_file(path) if is_file else importlib.import_module(place), name, None)
    if not callable(found):
        raise InputError(f"{place} has no function {name}. Check the name after the colon.")
    loaded: Function = found
    return loaded


def load_file(file: str) -> tuple[ModuleType, str]:
    """A Python file as a module, and a hash of its place and text."""
    path = Path(file).expanduser().resolve()
    if path.suffix != ".py" or not path.is_file():
        raise InputError(f"There is no Python file {path}. Check the path, which must end in .py.")
    _let_import_from(path.parent)
    with _reporting(f"Loading {path}"):
        return _import_file(path), hashlib.sha256(os.fsencode(path) + path.read_bytes()).hexdigest()


def call(function: Function, *arguments: Any) -> Any:
    """Call a plain or an async function. A fault of its own becomes an InputError that says where it happened."""
    with _reporting(f"The function {name_of(function)}", reads_replies=True):
        result = function(*arguments)
        return asyncio.run(result) if inspect.iscoroutine(result) else result


def takes(function: Function, counts: tuple[int, ...], form: str) -> int:
    """The first of these numbers of arguments that the function accepts."""
    for count in counts:
        with suppress(TypeError):
            inspect.signature(function).bind(*range(count))
            return count
    raise InputError(f"The function {name_of(function)} takes the wrong arguments. Define it as {form}.")


def name_of(function: Function) -> str:
    return getattr(function, "__name__", type(function).__name__)


def first_error(error: BaseException) -> BaseException:
    """The tasks of async code raise their errors in groups."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def _parts(text: str) -> tuple[str, str]:
    if not (found := _REFERENCE.fullmatch(text)):
        raise InputError(f"{text!r} does not name a function. Write it as file.py:name or package.module:name.")
    return found["place"], found["name"]


def _let_import_from(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def _import_file(path: Path) -> ModuleType:
    name = f"{path.stem}_{zlib.crc32(os.fsencode(path)):x}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    # Not from cached bytecode, which misses an edit of the same length made within a second.
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module


@contextmanager
def _reporting(what: str, reads_replies: bool = False) -> Iterator[None]:
    try:
        yield
    except (MaproError, UnansweredError):
        raise
    except (Exception, SystemExit) as raised:
        error = first_error(raised)
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename != __file__]
        own = [frame for frame in frames if not frame.filename.startswith(("<", sys.prefix, sys.base_prefix))]
        where = f" at {own[-1].filename}, line {own[-1].lineno}" if own else ""
        message = f"{what} raised {type(error).__name__}{where}: {str(error)[:LONGEST_QUOTE].rstrip('.')}."
        if reads_replies and may_come_from_a_reply(error):
            raise UnreadableError(message) from error
        raise InputError(f"{message} Correct it and go on.") from error
