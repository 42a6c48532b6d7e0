"""Where the agents stand on the canvas when nobody has placed them."""

import math
from collections.abc import Mapping
from statistics import fmean

from mapro_core.pipeline.graph import Pipeline

Point = tuple[float, float]

COLUMN, ROW = 205, 72
ASPECT = 1.65  # The canvas's width over its height.
COMFORTABLE_COLUMNS = 4
ROOM_FOR_CONDITIONS = 1.45  # How much farther apart the columns stand, so that a label fits on an arrow.


def arrange(pipeline: Pipeline) -> dict[str, Point]:
    """Columns from left to right. A long pipeline turns back in a band below, so that its names stay readable."""
    columns = _columns(pipeline)
    if not columns:
        return {}
    widths = range(len(columns), min(COMFORTABLE_COLUMNS, len(columns)) - 1, -1)
    places = min((_in_bands(columns, width) for width in widths), key=_extent)
    stretch = ROOM_FOR_CONDITIONS if pipeline.routes else 1
    return {name: (x * stretch, y) for name, (x, y) in places.items()}


def free_spot(taken: Mapping[str, Point], near: Point) -> Point:
    """The first place at or below `near` that covers no agent."""
    x, y = near
    while any(abs(x - other_x) < COLUMN * 0.8 and abs(y - other_y) < ROW * 0.8 for other_x, other_y in taken.values()):
        y += ROW
    return x, y


def _columns(pipeline: Pipeline) -> list[list[str]]:
    """Each agent one column after its last parent, and level with its parents as far as can be."""
    depth: dict[str, int] = {}
    layers: dict[int, list[str]] = {}
    for name in pipeline.order:
        depth[name] = 1 + max((depth[parent] for parent in pipeline.parents(name) if parent in depth), default=-1)
        layers.setdefault(depth[name], []).append(name)
    tallest = max(6, math.ceil(math.sqrt(len(depth) * COLUMN / ROW / ASPECT)) + 2)
    level: dict[str, float] = {}
    columns = []
    for _, layer in sorted(layers.items()):
        layer.sort(
            key=lambda name: fmean([level[parent] for parent in pipeline.parents(name) if parent in level] or [0])
        )
        level |= {name: index - (len(layer) - 1) / 2 for index, name in enumerate(layer)}
        height = math.ceil(len(layer) / math.ceil(len(layer) / tallest))
        columns += [layer[start : start + height] for start in range(0, len(layer), height)]
    return columns


def _in_bands(columns: list[list[str]], width: int) -> dict[str, Point]:
    places: dict[str, Point] = {}
    top = 0.0
    for number, start in enumerate(range(0, len(columns), width)):
        band = columns[start : start + width]
        height = max(map(len, band))
        for index, column in enumerate(band):
            x = (width - 1 - index if number % 2 else index) * COLUMN
            places |= {name: (x, top + (row + (height - len(column)) / 2) * ROW) for row, name in enumerate(column)}
        top += (height + 0.5) * ROW
    return places


def _extent(places: Mapping[str, Point]) -> float:
    """The width of the view that holds them all."""
    xs, ys = zip(*places.values(), strict=True)
    return float(max(max(xs) + COLUMN, (max(ys) + ROW) * ASPECT))
