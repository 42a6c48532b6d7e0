"""Moved to `stop_signal`."""

from mapro_core.models.stop_signal import POLL_SECONDS

__all__ = ["POLL_SECONDS"]
