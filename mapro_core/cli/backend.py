"""The backend of the commands that use a workspace. Each imports this as it runs, so that help stays instant."""

import gc

from mapro_core.runs import api
from mapro_core.runs.workspace import Workspace

__all__ = ["Workspace", "api"]

# What has been imported lives until the end. Searching it for garbage, above all on exit, takes a quarter of a command.
gc.freeze()
