"""A chart of points, lines and intervals as HTML that needs chart.css and no script. All text is escaped."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Literal

Symbol = Literal["circle", "square", "diamond", "triangle", "cross", "ring"]
Line = Literal["solid", "thin", "dashed", "dotted"]

MOST_TICKS = 7
PADDING = 0.05  # the share of an axis that is added at each end, so that no point lies on the frame


@dataclass(frozen=True)
class Axis:
    """`ticks` has the label of each. For a log axis, give it and its points as logarithms."""

    title: str
    low: float
    high: float
    ticks: Mapping[float, str]

    def percent(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)


@dataclass(frozen=True)
class Point:
    """`interval` is that of `y`. If the point `opens` something, a click sends that as the text of the act "open"."""

    x: float
    y: float
    hover: str
    interval: tuple[float, float] | None = None
    label: str = ""
    opens: str | None = None


@dataclass(frozen=True)
class Series:
    """Intervals are drawn as a band along its `line`, or with no line as a bar at each point. `size` is in pixels."""

    name: str
    colour: str
    symbol: Symbol
    points: Sequence[Point]
    line: Line | None = None
    size: int = 10


@dataclass(frozen=True)
class Callout:
    """Words about the place (`x`, `y`), in a box straight below or above it, at `text_y`."""

    x: float
    y: float
    text_y: float
    text: str
    hover: str = ""


@dataclass(frozen=True)
class Chart:
    """`levels` are dotted lines across the chart, by their height, with their labels. `height` is in pixels."""

    x: Axis
    y: Axis
    series: Sequence[Series]
    height: int
    callouts: Sequence[Callout] = ()
    levels: Mapping[float, str] = field(default_factory=dict)

    @property
    def html(self) -> str:
        drawn = [series for series in self.series if series.points]
        legend = "".join(
            f'<span><i class="point {series.symbol}" style="--colour:{series.colour}"></i>{escape(series.name)}</span>'
            for series in drawn
        )
        lines = "".join((*map(self._lines, drawn), *map(self._pointer, self.callouts)))
        parts = (
            self._grid(),
            f'<svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">{lines}</svg>',
            *map(self._callout, self.callouts),
            *(self._point(series, point) for series in drawn for point in series.points),
        )
        x_title = f'<span class="x-title">{escape(self.x.title)}</span>' if self.x.title else ""
        return (
            f'<figure class="chart"><figcaption>{legend}</figcaption><span class="y-title">{escape(self.y.title)}'
            f'</span><div class="plot" style="height:{self.height}px">{"".join(parts)}</div>{x_title}</figure>'
        )

    def _grid(self) -> str:
        def across(kind: str, y: float, label: str) -> str:
            return f'<div class="{kind}" style="bottom:{self.y.percent(y)}%"><span>{escape(label)}</span></div>'

        parts = [across("y-tick", y, label) for y, label in self.y.ticks.items()]
        parts += [across("level", y, label) for y, label in self.levels.items()]
        for x, label in self.x.ticks.items():
            parts.append(f'<span class="x-tick" style="left:{self.x.percent(x)}%">{escape(label)}</span>')
        return "".join(parts)

    def _lines(self, series: Series) -> str:
        lows = [(point.x, point.interval[0]) for point in series.points if point.interval]
        highs = [(point.x, point.interval[1]) for point in series.points if point.interval]
        if not series.line:
            shapes = [self._path("interval", ends) for ends in zip(lows, highs, strict=True)]
        else:
            band = self._path("band" if len(lows) > 1 else "lone-band", [*highs, *reversed(lows)])
            shapes = [band, self._path(series.line, [(point.x, point.y) for point in series.points])]
        return f'<g style="--colour:{series.colour}">{"".join(shapes)}</g>'

    def _pointer(self, callout: Callout) -> str:
        return self._path("pointer", [(callout.x, callout.y), (callout.x, callout.text_y)])

    def _path(self, kind: str, places: Iterable[tuple[float, float]]) -> str:
        points = " ".join(f"{self.x.percent(x)},{100 - self.y.percent(y):.2f}" for x, y in places)
        return f'<polyline class="{kind}" points="{points}"/>'

    def _callout(self, callout: Callout) -> str:
        sides, position = self._placed(callout.x, callout.text_y)
        title = escape(callout.hover)
        return f'<span class="callout {sides}" style="{position}" title="{title}">{escape(callout.text)}</span>'

    def _point(self, series: Series, point: Point) -> str:
        sides, position = self._placed(point.x, point.y)
        style = f"{position};--colour:{series.colour};--size:{series.size}px"
        attributes = f'class="point {series.symbol} {sides}" style="{style}" aria-label="{escape(point.hover)}"'
        label = f"<b>{escape(point.label)}</b>" if point.label else ""
        if point.opens is None:
            return f'<span role="img" {attributes}>{label}</span>'
        # Hundreds of points would be as many stops for the Tab key. What they open is reached from a list too.
        return f'<button tabindex="-1" data-act="open" data-text="{escape(point.opens)}" {attributes}>{label}</button>'

    def _placed(self, x: float, y: float) -> tuple[str, str]:
        """The classes that turn text toward the chart's middle, where it has room, and the position as CSS."""
        left, bottom = self.x.percent(x), self.y.percent(y)
        sides = f"{'leftward' if left > 60 else 'rightward'} {'downward' if bottom > 50 else 'upward'}"
        return sides, f"left:{left}%;bottom:{bottom}%"


def axis_over(
    title: str, values: Sequence[float], label: Callable[[float], str] = "{:,.10g}".format, least_step: float = 0
) -> Axis:
    """An axis that holds all the values, with ticks at round numbers. Counts take a `least_step` of 1."""
    low, high = min(values), max(values)
    if math.isclose(low, high, abs_tol=1e-12):
        high = low + max(1, abs(low))
    rough_step = max(least_step, (high - low) / (MOST_TICKS - 1))
    power = 10.0 ** math.floor(math.log10(rough_step))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough_step)
    low, high = low - PADDING * (high - low), high + PADDING * (high - low)
    ticks = (number * step for number in range(math.ceil(low / step), math.floor(high / step) + 1))
    return Axis(title, low, high, {tick: label(tick) for tick in ticks})
