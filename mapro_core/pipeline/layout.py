"""Where the agents stand on the canvas when nobody has placed them."""

import math
from collections.abc import Mapping
from statistics import fmean

from mapro_core.pipeline.graph import Pipeline

Point = tuple[float, float]

COLUMN, ROW = 205, 72  # pixels from one agent to the next
OVERLAP = 0.8  # Agents nearer than this share of a column and of a row cover each other.
ASPECT = 1.65  # The canvas's width over its height.
COMFORTABLE_COLUMNS, COMFORTABLE_ROWS = 4, 6  # So many fit on the canvas at full size.
SPARE_ROWS = 2  # A column may be so much taller than an even grid of all agents before it is cut in two.
GAP_BETWEEN_BANDS = 0.5  # rows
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
    in_column = [other_y for other_x, other_y in taken.values() if abs(x - other_x) < COLUMN * OVERLAP]
    while any(abs(y - other_y) < ROW * OVERLAP for other_y in in_column):
        y += ROW
    return x, y


def _columns(pipeline: Pipeline) -> list[list[str]]:
    """The layers, with each that is too tall cut into even columns."""
    rows_of_even_grid = math.ceil(math.sqrt(len(pipeline.agents) * COLUMN / ROW / ASPECT))
    tallest = max(COMFORTABLE_ROWS, rows_of_even_grid + SPARE_ROWS)
    columns = []
    for layer in _layers(pipeline):
        count = math.ceil(len(layer) / tallest)
        height = math.ceil(len(layer) / count)
        columns += [layer[start : start + height] for start in range(0, len(layer), height)]
    return columns


def _layers(pipeline: Pipeline) -> list[list[str]]:
    """Each agent one layer after its last parent, and level with its parents as far as can be."""
    depth: dict[str, int] = {}
    layers: dict[int, list[str]] = {}
    for name in pipeline.order:
        depth[name] = max((depth[parent] + 1 for parent in pipeline.parents(name) if parent in depth), default=0)
        layers.setdefault(depth[name], []).append(name)
    level: dict[str, float] = {}

    def parents_level(name: str) -> float:
        return fmean([level[parent] for parent in pipeline.parents(name) if parent in level] or [0])

    ordered = [layer for _, layer in sorted(layers.items())]
    for layer in ordered:
        layer.sort(key=parents_level)
        middle = (len(layer) - 1) / 2
        level |= {name: index - middle for index, name in enumerate(layer)}
    return ordered


def _in_bands(columns: list[list[str]], width: int) -> dict[str, Point]:
    places: dict[str, Point] = {}
    top = 0.0
    for number, start in enumerate(range(0, len(columns), width)):
        band = columns[start : start + width]
        height = max(map(len, band))
        runs_leftwards = number % 2 == 1
        for index, column in enumerate(band):
            x = (width - 1 - index if runs_leftwards else index) * COLUMN
            rows_above = (height - len(column)) / 2
            places |= {name: (x, top + (rows_above + row) * ROW) for row, name in enumerate(column)}
        top += (height + GAP_BETWEEN_BANDS) * ROW
    return places


def _extent(places: Mapping[str, Point]) -> float:
    """The width of the view that holds them all."""
    xs, ys = zip(*places.values(), strict=True)
    return float(max(max(xs) + COLUMN, (max(ys) + ROW) * ASPECT))
