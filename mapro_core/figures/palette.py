"""One colour per agent and one scale for scores, for light and dark themes and readers without colour vision."""

from collections.abc import Iterable
from itertools import cycle

# After Okabe and Ito's colour-blind-safe set, with mid tones in place of its black and pale yellow.
AGENT_COLOURS = ("#3D8FD1", "#E69F00", "#1FA880", "#CC79A7", "#E0702B", "#6CC0EE", "#B5AD2F", "#9A86D9")
SCORE_SCALE = "Viridis"
NEUTRAL = "#858B98"
HIGHLIGHT = "#FF4B4B"
INK = "#14161C"


def agent_colours(names: Iterable[str]) -> dict[str, str]:
    """Pass `pipeline.names`, so that an agent has the same colour on every page. INK is readable on each."""
    return dict(zip(names, cycle(AGENT_COLOURS), strict=False))
