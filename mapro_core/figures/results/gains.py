"""Changes in score, each with its interval, as HTML that needs no style sheet."""

from collections.abc import Mapping
from html import escape

from mapro_core.figures.palette import GREEN, NEUTRAL
from mapro_core.search.records import Comparison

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
