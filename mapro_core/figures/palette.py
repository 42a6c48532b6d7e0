"""One colour per agent and one scale for scores, for light and dark themes and readers without colour vision."""

from collections.abc import Iterable
from itertools import cycle

# After Okabe and Ito's colour-blind-safe set, with mid tones in place of its black and pale yellow.
AGENT_COLOURS = ("#3D8FD1", "#E69F00", "#1FA880", "#CC79A7", "#E0702B", "#6CC0EE", "#B5AD2F", "#9A86D9")
BLUE, ORANGE, GREEN, PINK = AGENT_COLOURS[:4]
# Viridis, at even steps from 0 to 1.
SCORE_SCALE = (
    "#440154",
    "#482878",
    "#3E4989",
    "#31688E",
    "#26828E",
    "#1F9E89",
    "#35B779",
    "#6ECE58",
    "#B5DE2B",
    "#FDE725",
)
NEUTRAL = "#858B98"
HIGHLIGHT = "#FF4B4B"
INK = "#14161C"


def agent_colours(names: Iterable[str]) -> dict[str, str]:
    """Pass `pipeline.names`, so that an agent has the same colour on every page. INK is readable on each."""
    return dict(zip(names, cycle(AGENT_COLOURS), strict=False))


def score_colour(score: float) -> str:
    """The place of a score from 0 to 1 on the scale, as a CSS colour."""
    place = score * (len(SCORE_SCALE) - 1)
    below = min(int(place), len(SCORE_SCALE) - 2)
    return f"color-mix(in srgb,{SCORE_SCALE[below]},{SCORE_SCALE[below + 1]} {place - below:.0%})"
