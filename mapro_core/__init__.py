"""MAPRO workbench: optimize the prompts of a multi-agent pipeline, with a person in the loop."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mapro_core.errors import InputError, MaproError
    from mapro_core.inference.solve import solve
    from mapro_core.runs.api import check, compare, confirm, evaluate, export, optimize, resume
    from mapro_core.runs.samples import sample
    from mapro_core.runs.setup import Model
    from mapro_core.runs.workspace import Workspace

__all__ = [
    "InputError",
    "MaproError",
    "Model",
    "Workspace",
    "check",
    "compare",
    "confirm",
    "evaluate",
    "export",
    "optimize",
    "resume",
    "sample",
    "solve",
]

# Each name is imported when it is first used, so that `mapro --help` pays for none.
_HOMES = {
    "InputError": "errors",
    "MaproError": "errors",
    "Model": "runs.setup",
    "Workspace": "runs.workspace",
    "sample": "runs.samples",
    "solve": "inference.solve",
}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_HOMES.get(name, 'runs.api')}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
