"""The dial that shows how far the judge is trusted."""

from mapro_core.figures.palette import BLUE, NEUTRAL
from mapro_core.search.records import Estimate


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
        '<b style="position:absolute;bottom:0;width:100%;text-align:center;font-size:1.6em">'
        f"{trust.mean:.2f}</b></div><small>1</small></div>"
    )
