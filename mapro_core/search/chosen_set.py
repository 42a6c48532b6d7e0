"""The prompt set that a round chose: max-product (6 to 8) over its rewards, under a person's decisions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from mapro_core.inference.solve import solve
from mapro_core.pipeline.graph import Pipeline
from mapro_core.search.history import History
from mapro_core.search.records import Candidate, Constraints, PromptSet, Scores, Selection, Tables
from mapro_core.search.reward_tables import Arrays, as_arrays
from mapro_core.search.steering.decisions import Decision, Steering
from mapro_core.search.steps import Selected


@dataclass(frozen=True)
class Choice:
    """A round's rewards, and the set that wins under `constraints`. It `is_live` if it follows today's decisions.

    `selection.chosen` is the set that won when the round was run. `stand_ins` has, for each candidate that joined a
    pool since, the one that it is left of. Until the next step stores it, such a candidate may be in `history` alone.
    """

    history: History
    round: int
    selection: Selection
    constraints: Constraints
    is_live: bool = False
    stand_ins: Mapping[int, int] = field(default_factory=dict)

    @cached_property
    def chosen(self) -> PromptSet:
        return self._best if self.is_live else self.selection.chosen

    @cached_property
    def overrides(self) -> dict[tuple[int, ...], float]:
        return dict(self.constraints.overrides)

    @property
    def pinned(self) -> frozenset[int]:
        return frozenset(self.constraints.pinned)

    @property
    def excluded(self) -> frozenset[int]:
        return frozenset(self.constraints.excluded)

    @cached_property
    def tables(self) -> Arrays:
        """The combined rewards with overrides written in, and a zero for whatever may not be chosen."""
        pools, pinned, excluded = self.selection.pools, self.pinned, self.excluded
        nodes, edges = as_arrays(self.history.pipeline, self.selection.combined)
        place = {i: (name, at) for name, pool in pools.items() for at, i in enumerate(pool)}
        for cell, value in self.overrides.items():
            (source, row), (target, column) = place[cell[0]], place[cell[-1]]
            if len(cell) == 1:
                nodes[source][row] = value
            else:
                edges[source, target][row, column] = value
        for name, pool in pools.items():
            choosable = pinned.intersection(pool) or set(pool) - excluded
            allowed = np.array([i in choosable for i in pool])
            if allowed.any():
                kept = nodes[name] * allowed
                nodes[name] = kept if kept.any() else allowed.astype(float)
        return nodes, edges

    @cached_property
    def _best(self) -> PromptSet:
        """Ties go to `selection.chosen`."""
        names, pools = self.history.pipeline.names, self.selection.pools
        preferred = zip(names, self.selection.chosen, strict=True)
        best = solve(*self.tables, prefer={name: pools[name].index(i) for name, i in preferred if i in pools[name]})
        return tuple(pools[name][best.assignment[name]] for name in names)


def choice_of(
    history: History, steering: Steering, round: int | None = None, drafts: Sequence[Decision] = ()
) -> Choice | None:
    """That of a round, by default the latest that chose. `drafts` are decisions that are only tried out.

    A past round is as it was decided. Only the latest of a search that still goes on follows later decisions.
    """
    past = next((p for p in reversed(history.rounds) if p.selection and round in (None, p.number)), None)
    if past is None or past.selection is None:
        return None
    if drafts or (past.selection is history.selection and not history.stopped):
        steering = replace(steering, decisions=(*steering.decisions, *drafts)) if drafts else steering
        return _choose_with_stand_ins(history, steering, past.number, past.selection)
    constraints = past.selection.constraints or _recalled(history, steering, past.number, past.selection)
    return Choice(history, past.number, past.selection, constraints)


def choose(history: History, steering: Steering, round: int, selection: Selection) -> Choice:
    """The choice from these rewards under these decisions."""
    pooled = [i for pool in selection.pools.values() for i in pool]
    deferred = set(selection.deferred)

    def is_excluded(candidate: int) -> bool:
        is_deferred = bool(deferred) and not deferred.isdisjoint(steering.undecided(history, [candidate]))
        return is_deferred or not steering.allows(history, candidate)

    pins = (history.holding(*steering.surviving(history, i)) for i in steering.pins(history).values())
    constraints = Constraints(
        tuple((cell, value) for cell, value in steering.overrides.items() if set(cell).issubset(pooled)),
        tuple(i for i in pins if i is not None and i in pooled),
        tuple(filter(is_excluded, pooled)),
    )
    return Choice(history, round, selection, constraints, is_live=True)


def _recalled(history: History, steering: Steering, round: int, selection: Selection) -> Constraints:
    """Formats 1 and 2 stored no constraints, so they are taken from the decisions that were made by then.

    If some have since been undone, whatever would now win in place of the chosen set must have been excluded.
    """
    place = next(
        at for at, step in enumerate(history.steps) if isinstance(step, Selected) and step.selection is selection
    )
    earlier = tuple(d for d in steering.decisions if d.steps is not None and d.steps <= place)
    choice = choose(history, Steering(decisions=earlier), round, selection)
    excluded = choice.excluded.difference(selection.chosen)
    pinned = tuple(choice.pinned.intersection(selection.chosen))
    while True:
        constraints = replace(choice.constraints, pinned=pinned, excluded=tuple(sorted(excluded)))
        winners = replace(choice, constraints=constraints).chosen
        rivals = set(winners) - {*selection.chosen, *excluded}
        if not rivals:
            return constraints
        excluded |= rivals


def _choose_with_stand_ins(history: History, steering: Steering, round: int, selection: Selection) -> Choice:
    """A pool gains a cell for what is left of its pin, or of a chosen candidate that has lost a mutation.

    The latter keeps that candidate's combined rewards, since its agent keeps the other mutations.
    """
    pins, stand_ins = steering.pins(history), {}
    added: dict[str, int] = {}
    copied: dict[str, int | None] = {}
    for (name, pool), chosen in zip(selection.pools.items(), selection.chosen, strict=True):
        gives_way = chosen in steering.banned and any(steering.allows(history, i) for i in pool)
        if name not in pins and (steering.allows(history, chosen) or gives_way):
            continue
        original = pins.get(name, chosen)
        history, survivor = _with_survivor(history, steering, original)
        if survivor not in pool:
            added[name], stand_ins[survivor] = survivor, original
            copied[name] = pool.index(original) if original in pool else None

    def unscored(tables: Tables) -> Tables:
        return _widened(history.pipeline, tables, dict.fromkeys(added))

    if added:
        selection = replace(
            selection,
            pools={name: (*pool, added[name]) if name in added else pool for name, pool in selection.pools.items()},
            judged=unscored(selection.judged),
            combined=_widened(history.pipeline, selection.combined, copied),
            measured=selection.measured and unscored(selection.measured),
            spread=selection.spread and unscored(selection.spread),
            measured_spread=selection.measured_spread and unscored(selection.measured_spread),
        )
    return replace(choose(history, steering, round, selection), stand_ins=stand_ins)


def _with_survivor(history: History, steering: Steering, candidate: int) -> tuple[History, int]:
    """What survives of the candidate, and a history that has it: a draft, if no step has made it yet."""
    root, parts = steering.surviving(history, candidate)
    if (known := history.holding(root, parts)) is not None:
        return history, known
    draft, survivor, original = history.draft(), len(history.candidates), history.candidates[candidate]
    text = history.versions(root).text(parts)
    draft.add_candidate(Candidate(survivor, original.agent, text, "bundle", original.round, root, parts=parts))
    return draft, survivor


def _widened(pipeline: Pipeline, tables: Tables, copied: Mapping[str, int | None]) -> Tables:
    """Each agent in `copied` gains a candidate, with the scores of the one at that place in its pool, or with none."""

    def longer(scores: Scores, agent: str) -> Scores:
        if agent not in copied:
            return scores
        place = copied[agent]
        return (*scores, None if place is None else scores[place])

    handoffs = []
    for (source, target), table in zip(pipeline.handoffs, tables.handoffs, strict=True):
        lines = [longer(line, target) for line in table]
        if source in copied:
            place = copied[source]
            lines.append((None,) * len(lines[0]) if place is None else lines[place])
        handoffs.append(tuple(lines))
    return Tables({name: longer(scores, name) for name, scores in tables.nodes.items()}, tuple(handoffs))
