"""Tools that are the user's Python functions."""

import asyncio
import inspect
from collections.abc import Collection, Mapping
from typing import Any

from pydantic import PydanticUserError, TypeAdapter
from pydantic_core import to_json

from mapro_core.errors import InputError
from mapro_core.execution import functions
from mapro_core.execution.tools.source import ToolError
from mapro_core.models.calls import ToolSpec


class PythonTools:
    """A `ToolSource`. A function is called with keywords, and may be async."""

    def __init__(self, found: Mapping[str, functions.Function], name: str, identity: str | None = None) -> None:
        self._functions = found
        self.name = name
        self.identity = identity

    @classmethod
    def of_file(cls, file: str, wanted: Collection[str] = ()) -> "PythonTools":
        module, digest = functions.load_file(file)
        for name, value in vars(module).items():
            if name in wanted and not callable(value) and hasattr(value, "description"):
                raise InputError(
                    f"The tool {name!r} in {file} is a {type(value).__name__}, not a function. "
                    "Give the plain function, without its framework's decorator."
                )
        return cls({name: value for name, value in vars(module).items() if callable(value)}, file, digest)

    def names(self) -> list[str]:
        return list(self._functions)

    def spec(self, tool: str) -> ToolSpec:
        function: Any = self._functions[tool]
        try:
            parameters = TypeAdapter(function).json_schema()
        except (PydanticUserError, NameError):
            parameters = {}
        if parameters.get("type") != "object":
            raise InputError(
                f"The parameters of the tool {tool!r} cannot be read from its function in {self.name}. "
                "Give its `description` and `parameters` in the pipeline file."
            )
        return ToolSpec(tool, inspect.getdoc(function) or "", parameters)

    def call(self, tool: str, arguments: Mapping[str, Any]) -> str:
        try:
            result = self._functions[tool](**arguments)
            if inspect.iscoroutine(result):
                result = asyncio.run(result)
            return result if isinstance(result, str) else to_json(result, fallback=str).decode()
        except (Exception, SystemExit) as error:
            raise ToolError(f"{type(error).__name__}: {error}") from error
