"""The tools that a pipeline uses, and how long each may take."""

from mapro_core.execution.tools.toolbox import TIMEOUT_SECONDS, used_tools

__all__ = ["TIMEOUT_SECONDS", "used_tools"]
