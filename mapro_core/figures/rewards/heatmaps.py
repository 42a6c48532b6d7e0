"""The heatmaps of a round: the agents' candidates, and a table per hand-off. Each cell is a button."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

from mapro_core.figures.blocks import Block
from mapro_core.figures.candidates import hover, pairs_between
from mapro_core.figures.palette import INK, SCORE_SCALE, agent_colours, score_colour
from mapro_core.figures.rewards.round import GONE, Cell, RoundRewards, cell_name
from mapro_core.pipeline.graph import Edge

MOST_HANDOFFS = 15
MOST_COLUMNS = 7  # A hand-off's table with more takes the whole width.
MOST_LABELLED = 11
"""With more agents than this, their numbers are shown on hover only."""


def shown_handoffs(handoffs: Sequence[Edge], agents: tuple[str, ...]) -> list[Edge]:
    """All of them if they are few, and else those of the agents being inspected."""
    if len(handoffs) <= MOST_HANDOFFS:
        return list(handoffs)
    touching = [edge for edge in handoffs if set(edge) & set(agents)]
    nearest = set(sorted(touching, key=lambda edge: edge != agents)[:MOST_HANDOFFS])
    return [edge for edge in touching if edge in nearest]


@dataclass(frozen=True)
class Heatmaps:
    """`view` is one of `RoundRewards.views`."""

    rewards: RoundRewards
    view: str
    inspected: Cell

    def blocks(self) -> Iterator[Block]:
        handoffs = self.rewards.history.pipeline.handoffs
        shown = shown_handoffs(handoffs, self.rewards.agents(self.inspected))
        yield "legend", _legend()
        yield "nodes", self._nodes()
        if handoffs:
            about = "The sender's candidates are the rows."
            if len(shown) < len(handoffs):
                about += f" Of {len(handoffs)}, those of the inspected agent are shown."
            if self.rewards.has_spread(self.view):
                about += " All 1s: the two ends were not seen to interact."
            if any(candidate.pair is not None for candidate in self.rewards.history.candidates):
                about += " ⇄ marks both halves of a pair."
            yield "handoffs", f"<h3>Hand-offs<small>{about}</small></h3>"
        yield from ((f"handoff-{edge}", self._handoff(*edge)) for edge in shown)

    def _nodes(self) -> str:
        pipeline, pools = self.rewards.history.pipeline, self.rewards.selection.pools
        colours, labelled = agent_colours(pipeline.names), len(pools) <= MOST_LABELLED
        columns = (
            f'<div><b style="--agent:{colours[name]}" title="{escape(name)}">{escape(name)}</b>'
            f"{''.join(self._cell((i,), self._label(i, labelled)) for i in pools[name])}</div>"
            for name in pipeline.order
        )
        return f'<section class="{"nodes" if labelled else "nodes narrow"}">{"".join(columns)}</section>'

    def _handoff(self, source: str, target: str) -> str:
        above, below = (self.rewards.selection.pools[name] for name in (source, target))
        title = escape(f"{source} → {target}")
        head = "".join(f"<th>#{i}" for i in below)
        lines = ""
        for sender in above:
            cells = [(sender, receiver) for receiver in below]
            lines += f"<tr><th>#{sender}" + "".join(f"<td>{self._cell(cell, self._value(cell))}" for cell in cells)
        kind = "handoff wide" if len(below) > MOST_COLUMNS else "handoff"
        return f'<section class="{kind}"><b title="{title}">{title}</b><table><tr><td>{head}{lines}</table></section>'

    def _cell(self, cell: Cell, label: str) -> str:
        rewards, reward = self.rewards, self.rewards.reward(self.view, cell)
        chosen = all(i in rewards.choice.chosen for i in cell)
        is_gone = not rewards.gone.isdisjoint(cell)
        states = {
            "chosen": chosen,
            "displaced": not chosen and all(i in rewards.selection.chosen for i in cell),
            "unscored": reward.value is None,
            "gone": is_gone,
            "inspected": cell == self.inspected,
        }
        classes = " ".join(state for state, holds in states.items() if holds)
        about = f"{' → '.join(rewards.agents(cell))} {cell_name(cell)}: {reward}"
        if chosen:
            about += ", chosen"
        if is_gone:
            about += f"\n{GONE}"
        about = escape("\n".join((about, *self._contents(cell))))
        style = "" if reward.value is None else _shade(reward.value)
        return (
            f'<button class="cell {classes}" data-act="inspect" data-about="{" ".join(map(str, cell))}" '
            f'title="{about}" style="{style}">{label}</button>'
        )

    def _contents(self, cell: Cell) -> list[str]:
        history = self.rewards.history
        if len(cell) == 2:
            return [f"Both halves of the pair #{a} and #{b}" for a, b in pairs_between(history, *cell)]
        return [hover(history, self.rewards.selection.pools[self.rewards.agents(cell)[0]], cell[0])]

    def _value(self, cell: Cell) -> str:
        value = self.rewards.reward(self.view, cell).value
        text = "n/a" if value is None else f"{value:.2f}"
        if value is not None and self.view == "Combined" and cell in self.rewards.choice.overrides:
            text += "*"
        if len(cell) == 2 and pairs_between(self.rewards.history, *cell):
            text += "⇄"
        return text

    def _label(self, i: int, labelled: bool) -> str:
        rewards, reward = self.rewards, self.rewards.reward(self.view, (i,))
        mark = ""
        if i in rewards.choice.excluded:
            mark = "✕"
        elif i in rewards.choice.pinned:
            mark = "◉"
        if not labelled:
            return mark
        spread = "" if reward.spread is None else f" <small>±{reward.points}<i> points</i></small>"
        return f"<b>#{i} {mark}</b><span>{self._value((i,))}{spread}</span>"


def _shade(value: float) -> str:
    return f"background:{score_colour(value)};color:{'white' if value < 0.5 else INK}"


def _legend() -> str:
    scale = f"linear-gradient(90deg,{','.join(SCORE_SCALE)})"
    return (
        f'<h3>Candidates<small class="legend end">0 <i style="width:5em;background:{scale}"></i> 1'
        ' <i class="chosen"></i> chosen <i class="displaced"></i> was chosen <i class="unscored"></i> unscored'
        " <s>left the pool</s>"
        " &ensp;◉ pinned &ensp;✕ out &ensp;* overridden</small></h3>"
    )
