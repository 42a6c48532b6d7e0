"""An interval and a dial as plain HTML: Plotly would take longer to draw them than the rest of their pages."""

from collections.abc import Mapping
from html import escape

from mapro_core.figures.palette import AGENT_COLOURS, NEUTRAL
from mapro_core.search.records import Comparison, Estimate

BLUE, GREEN = AGENT_COLOURS[0], AGENT_COLOURS[2]
_PLACED = "position:absolute;transform:translate(-50%,-50%);white-space:nowrap"


def gain_chart(comparisons: Mapping[str, Comparison]) -> str:
    """Each change in points with its interval. A gain is reliable when its bar clears the line at zero."""
    ends = [0.0, *(end for comparison in comparisons.values() for end in comparison.interval)]
    room = max(0.05, 0.12 * (max(ends) - min(ends)))
    left, width = min(ends) - room, max(ends) - min(ends) + 2 * room

    def at(gain: float) -> str:
        return f"{(gain - left) / width:.1%}"

    def line(name: str, found: Comparison) -> str:
        (low, high), gain = found.interval, found.after - found.before
        colour = GREEN if low > 0 else NEUTRAL
        return (
            f'<div>{escape(name)}</div><div style="position:relative;height:3.4em">'
            f'<i style="position:absolute;width:100%;top:2.2em;border-top:1px solid {NEUTRAL}55"></i>'
            f'<i style="position:absolute;left:{at(0)};height:100%;border-left:2px solid {NEUTRAL}"></i>'
            f'<i style="position:absolute;left:{at(low)};width:{(high - low) / width:.1%};top:1.85em;height:.7em;'
            f'border-radius:1em;background:{colour}66" title="{100 * low:+.1f} to {100 * high:+.1f} points"></i>'
            f'<span style="{_PLACED};left:{at(gain)};top:2.2em;color:{colour}">◆</span>'
            f'<span style="{_PLACED};left:{at(gain)};top:.9em"><b>{100 * gain:+.1f} points</b></span></div>'
        )

    return (
        '<div class="gains" style="display:grid;grid-template-columns:fit-content(35%) 1fr;'
        'gap:0 1em;align-items:center">'
        + "".join(line(name, found) for name, found in comparisons.items())
        + '<small style="opacity:.7">95% interval</small><div style="position:relative;height:1.6em">'
        f'<small style="{_PLACED};left:{at(0)};top:50%;opacity:.7">no change</small></div></div>'
    )


def judge_gauge(trust: Estimate) -> str:
    """A half dial from 0 to 1: the needle is the judge's learned correlation, and the band a deviation either way."""
    low, middle, high = (180 * min(1, max(0, trust.mean + side * trust.sd)) for side in (-1, 0, 1))
    stops = (
        f"{NEUTRAL}33 {low:.0f}deg, {BLUE}77 0 {middle - 2:.0f}deg, {BLUE} 0 {middle + 2:.0f}deg, "
        f"{BLUE}77 0 {high:.0f}deg, {NEUTRAL}33 0"
    )
    return (
        f'<div role="meter" aria-label="Trust in the judge" aria-valuemin="0" aria-valuemax="1" '
        f'aria-valuenow="{trust.mean:.2f}" style="display:flex;gap:.5em;justify-content:center;align-items:end">'
        '<small>0</small><div style="position:relative;width:11em;height:5.5em">'
        '<div style="height:100%;border-radius:11em 11em 0 0;'
        f"background:conic-gradient(from -90deg at 50% 100%, {stops});"
        'mask:radial-gradient(circle at 50% 100%, transparent 3.8em, black 3.85em)"></div>'
        f'<b style="{_PLACED};left:50%;top:78%;font-size:1.6em">{trust.mean:.2f}</b></div><small>1</small></div>'
    )
