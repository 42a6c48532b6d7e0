"""What supplies tools: a file of functions, or an MCP server."""

from collections.abc import Mapping
from typing import Any, Protocol

from mapro_core.models.calls import ToolSpec


class ToolError(Exception):
    """One call failed. The agent is given the message, and may try something else."""


class ToolSource(Protocol):
    @property
    def name(self) -> str:
        """As the user knows it, for messages."""

    @property
    def identity(self) -> str | None:
        """Changes when the tools' code does. None if that cannot be told, so that no other run reuses the results."""

    def names(self) -> list[str]:
        """The tools on offer."""

    def spec(self, tool: str) -> ToolSpec:
        """The tool as its source describes it, for what the pipeline file leaves out."""

    def call(self, tool: str, arguments: Mapping[str, Any]) -> str:
        """Raise ToolError if the call fails, and MaproError if no call can succeed."""
