"""What a user should hear while work is under way, sent to the standard logger "mapro_core.news"."""

import logging
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from mapro_core.errors import MaproError
from mapro_core.runs.services.tools import tools_notice
from mapro_core.runs.setup import Setup

LOOK_SECONDS = 0.5
REPEAT_SECONDS = 15.0  # How often trouble of the same kind is told again.

news = logging.getLogger("mapro_core.news")


def announce_tools(setup: Setup, rollouts: float) -> None:
    """A warning, so that Python shows it even where logging is not set up."""
    if notice := tools_notice(setup, rollouts):
        news.warning(notice)


@contextmanager
def telling_trouble(trouble: Callable[[], str | None]) -> Iterator[None]:
    """Log the sentence that `trouble` gives as soon as it is of a new kind, and now and then while it lasts."""
    ended = threading.Event()

    def look() -> None:
        told: dict[str, float] = {}
        while not ended.wait(LOOK_SECONDS):
            try:
                sentence = trouble()
            except MaproError:  # The work meets the same failure of the store, and reports it.
                return
            if sentence:
                kind = re.sub(r"\d+", "", sentence)
                if kind not in told or time.monotonic() - told[kind] >= REPEAT_SECONDS:
                    told[kind] = time.monotonic()
                    news.info("  %s", sentence)

    watcher = threading.Thread(target=look, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        ended.set()
        watcher.join()
