"""The agents that a piece of work runs on another model than the one they were given."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from types import MappingProxyType

_moved: ContextVar[Mapping[str, str]] = ContextVar("moved", default=MappingProxyType({}))


@contextmanager
def moved(models: Mapping[str, str]) -> Iterator[None]:
    """Inside, each of these agents is played by the model of that spec, which must be one of `Roster.choices`.

    Like a bill, this reaches the calls that the user's own code makes. A thread joins in through a copy of the context.
    """
    outside = _moved.set(models)
    try:
        yield
    finally:
        _moved.reset(outside)


def moved_to(agent: str) -> str | None:
    return _moved.get().get(agent)
