"""Moved to `mapro_core.document`."""

from mapro_core.document import load, plain

__all__ = ["load", "plain"]
