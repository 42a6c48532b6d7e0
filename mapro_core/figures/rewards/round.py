"""A round's rewards cell by cell, and the set that wins under a person's steering."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from mapro_core.search.chosen_set import Choice
from mapro_core.search.history import History, Round
from mapro_core.search.records import HandoffJudgement, PoolJudgement, Selection, Tables
from mapro_core.search.steering.decisions import Decision, Steering

Cell = tuple[int, ...]
"""One candidate, or the two of a hand-off."""

GONE = "It has since left the pool. A pin or an override brings it back."
STEERS = ("pin", "ban", "write", "override")


@dataclass(frozen=True)
class Reward:
    """`value` is None where there is no score. `spread` is the standard deviation of the effect behind it."""

    value: float | None
    spread: float | None = None

    @property
    def points(self) -> str:
        """The spread in points of score."""
        points = 100 * (self.spread or 0)
        return f"{points:.1f}" if points < 9.95 else f"{points:.0f}"

    def __str__(self) -> str:
        if self.value is None:
            return "unscored"
        return f"{self.value:.2f}" + ("" if self.spread is None else f" (effect ± {self.points} points)")


@dataclass(frozen=True)
class RoundRewards:
    """`drafts` are decisions that are tried out and not yet recorded. `choice` is the round's, with them in force.

    `written` holds what a person wrote from each candidate and then undid, so that it is not lost.
    """

    choice: Choice
    standing: Steering
    drafts: tuple[Decision, ...] = ()
    written: Mapping[int, str] = field(default_factory=dict)

    @property
    def history(self) -> History:
        return self.choice.history

    @property
    def round(self) -> Round:
        return self.history.rounds[self.choice.round]

    @property
    def selection(self) -> Selection:
        return self.choice.selection

    @cached_property
    def steering(self) -> Steering:
        return replace(self.standing, decisions=(*self.standing.decisions, *self.drafts))

    @cached_property
    def views(self) -> dict[str, tuple[Tables, Tables | None]]:
        """Each kind of reward that the round has, with its spread."""
        selection = self.selection
        has_scores = any(score is not None for scores in selection.judged.nodes.values() for score in scores)
        views: dict[str, tuple[Tables, Tables | None]] = {}
        if has_scores or self.round.judgements:
            views["Judged"] = selection.judged, None
        if selection.measured:
            views["Measured"] = selection.measured, selection.measured_spread
        views["Combined"] = selection.combined, selection.spread
        return views

    def has_spread(self, view: str) -> bool:
        _, spread = self.views[view]
        return spread is not None

    @cached_property
    def gone(self) -> frozenset[int]:
        """The round's candidates that no longer compete, unless a pin or an override brings them back."""
        if self.history.stopped:
            return frozenset()
        pooled = {i for pool in self.history.pools.values() for i in pool}
        wanted = {i for d in self.steering.decisions if d.kind in ("pin", "override") for i in d.cell}
        wanted.update(self.choice.chosen if self.choice.is_live else ())
        return frozenset(self._places.keys() - pooled - wanted - self.choice.stand_ins.keys())

    def judgement(self, cell: Cell) -> PoolJudgement | HandoffJudgement | None:
        """The latest up to this round: the judge is not asked in every round."""
        for past in reversed(self.history.rounds[: self.round.number + 1]):
            if len(cell) == 1:
                pool = past.judgements.get(self.agents(cell)[0])
                if pool and cell[0] in pool.pool:
                    return pool
            else:
                for table in past.handoff_judgements.values():
                    if cell[0] in table.source_pool and cell[1] in table.target_pool:
                        return table
        return None

    def is_provisional(self, candidate: int) -> bool:
        """Whether it is a bundle that stands in for another candidate. No step may have stored it yet."""
        is_left_of_another = self.choice.stand_ins.get(candidate, candidate) != candidate
        return is_left_of_another and self.history.candidates[candidate].origin == "bundle"

    def holds(self, cell: Cell) -> bool:
        if not all(i in self._places for i in cell):
            return False
        return len(cell) == 1 or self.agents(cell) in self._handoffs

    def agents(self, cell: Cell) -> tuple[str, ...]:
        return tuple(self.history.candidates[i].agent for i in cell)

    def reward(self, view: str, cell: Cell) -> Reward:
        tables, spread = self.views[view]
        if view == "Combined" and cell in self.choice.overrides:
            return Reward(self.choice.overrides[cell])
        # Where the judge is the only source and gave no score, the combined table holds a mere stand-in.
        if self.round.judgements and not self.selection.measured and self._at(self.selection.judged, cell) is None:
            return Reward(None)
        return Reward(self._at(tables, cell), self._at(spread, cell) if spread else None)

    def changes(self) -> list[tuple[str, int, int]]:
        """Each agent whose choice the steering changes, from what to what."""
        pairs = zip(self.history.pipeline.names, self.selection.chosen, self.choice.chosen, strict=True)
        return [(name, before, after) for name, before, after in pairs if before != after]

    @cached_property
    def _places(self) -> dict[int, int]:
        return {i: place for pool in self.selection.pools.values() for place, i in enumerate(pool)}

    @cached_property
    def _handoffs(self) -> dict[tuple[str, ...], int]:
        return {edge: place for place, edge in enumerate(self.history.pipeline.handoffs)}

    def _at(self, tables: Tables, cell: Cell) -> float | None:
        agents, places = self.agents(cell), [self._places[i] for i in cell]
        if len(cell) == 1:
            return tables.nodes[agents[0]][places[0]]
        return tables.handoffs[self._handoffs[agents]][places[0]][places[1]]


def cell_name(cell: Cell) -> str:
    return " → ".join(f"#{i}" for i in cell)
