"""Numbers in words, written alike in messages, commands and pages."""

import math


def counted(number: int, noun: str) -> str:
    """Such as "1 row" and "1,200 rows"."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def dollars_text(dollars: float) -> str:
    """In cents, or below ten cents with two significant digits, so that a small cost never reads as none."""
    if not 0 < dollars < 0.1:
        return f"${dollars:,.2f}"
    rounded = float(f"{dollars:.2g}")
    places = 1 - math.floor(math.log10(rounded))
    return f"${rounded:.{places}f}"
