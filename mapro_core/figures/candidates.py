"""A candidate in words: the mutations that it holds, and how it differs from the rest of its pool."""

from collections.abc import Iterable, Sequence

from mapro_core.figures.blocks import shortened
from mapro_core.figures.diff import changes_as_text
from mapro_core.search.history import History

HOVER_LENGTH = 400


def numbers(candidates: Iterable[int]) -> str:
    return ", ".join(f"#{i}" for i in candidates)


def holdings(history: History, candidate: int) -> str:
    """Empty for a whole prompt, and for a mutation that holds only itself."""
    parts, model = history.parts[candidate], history.model_of(candidate)
    held = "" if parts in ((), (candidate,)) else f"holds {numbers(parts)}"
    if not model:
        return held
    return f"{held}, on {model}" if held else f"runs on {model}"


def compared_with(history: History, pool: Sequence[int], candidate: int) -> int:
    """The first of a pool is the prompt that the round began with. That one is compared with where it came from."""
    if candidate != pool[0] and history.roots[candidate] == history.roots[pool[0]]:
        return pool[0]
    parent = history.candidates[candidate].parent
    return candidate if parent is None else parent


def hover(history: History, pool: Sequence[int], candidate: int) -> str:
    """Plain text. A whole prompt is shown as it is if it is short, or else by its differences too."""
    text, other = history.candidates[candidate].text, compared_with(history, pool, candidate)
    if other == candidate and len(text) > HOVER_LENGTH:
        other = pool[0]
    if other == candidate:
        return shortened(text, HOVER_LENGTH)
    held = holdings(history, candidate)
    changes = shortened(changes_as_text(history.candidates[other].text, text), HOVER_LENGTH)
    return (f"#{candidate} {held}.\n" if held else "") + f"Against #{other}:\n{changes}"


def pairs_between(history: History, source: int, target: int) -> list[tuple[int, int]]:
    """The pairs of which the two candidates hold a half each."""
    sent, received = (
        {history.candidates[m].pair: m for m in history.parts[i] if history.candidates[m].pair is not None}
        for i in (source, target)
    )
    return [(sent[pair], received[pair]) for pair in sent if pair in received]
