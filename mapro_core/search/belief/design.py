"""The linear model's design: a set's score is a sum of terms, and each term a sum of hidden effects.

A term is a candidate, or a pair of candidates on a hand-off. A candidate holds one effect per edit in its
ancestry, so evidence outlives a round. Everything here is in units of the unknown size of one edit's effect.
"""

from collections.abc import Hashable, Sequence
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from mapro_core.search.belief.opinions import typical_opinion
from mapro_core.search.history import History
from mapro_core.search.records import Candidate, Pools, PromptSet
from mapro_core.search.selection import Array
from mapro_core.search.task import Task

WHOLE = 2.5  # how much more a different prompt matters than an edit of one sentence
PAIR = 0.25  # the size of a hand-off's own effect, over the product of its two candidates' sizes
DRIFT, DRIFT_SD = -0.2, 0.25  # the mean effect of a proposed edit: most are a little harmful
# A refinement may not suit this task: about half of its prior carries over, and no more than the judge can overrule.
CARRY, MOST_CARRIED = 12.0, 0.7
GROWTH = {"add": 1.0, "delete": -0.5}  # in sentences; a deletion is credited with half, since it may lose something


class Design:
    """Rows of `loadings` are terms; its columns are independent standard normal effects, the drift first."""

    def __init__(self, task: Task, history: History, sets: Sequence[PromptSet], pools: Pools) -> None:
        self.task, self.history, self.opinion_scale = task, history, typical_opinion(history)
        at = {name: i for i, name in enumerate(task.pipeline.names)}
        self.edges = [(at[a], at[b]) for a, b in task.pipeline.handoffs] if task.options.handoff_effects else []
        candidates = dict.fromkeys(chain(*sets, *pools.values()))
        pairs = dict.fromkeys((s[a], s[b]) for s in dict.fromkeys(sets) for a, b in self.edges)
        for a, b in task.pipeline.handoffs if self.edges and pools else ():
            pairs.update(dict.fromkeys((x, y) for x in pools[a] for y in pools[b]))
        self.terms: dict[Hashable, int] = {term: i for i, term in enumerate(chain(candidates, pairs))}
        self.columns: dict[Hashable, int] = {"drift": 0}
        self.roots = {i: history.root(i) for i in candidates}
        held = {i: dict.fromkeys((*self._rival_root(i), *history.lineages[i])) for i in candidates}
        edits = {e: history.candidates[e] for e in dict.fromkeys(chain(*held.values()))}
        self.sizes = {e: _size(edit) for e, edit in edits.items()}
        self.column_of = {e: self.columns.setdefault(_identity(c), len(self.columns)) for e, c in edits.items()}
        self.edit_columns = len(self.columns)
        facts = self._facts(edits)
        place = {e: i for i, e in enumerate(edits)}
        holds = _sparse([dict.fromkeys((place[e] for e in own), 1.0) for own in held.values()], len(edits))
        proposed, self.judged, promised, self.added = np.pad(holds @ facts, ((0, len(pairs)), (0, 0))).T
        self.drift = DRIFT * proposed + promised
        lines = [
            {0: DRIFT_SD * count, **{self.column_of[e]: self.sizes[e] for e in own}}
            for own, count in zip(held.values(), proposed.tolist(), strict=False)
        ]
        lines += [self._pair(*pair) for pair in pairs]
        self.loadings = _sparse(lines, len(self.columns))

    def of_sets(self, sets: Sequence[PromptSet]) -> csr_array:
        """A row per set, with a one for each of its terms."""
        terms = self.terms
        known = {s: [*(terms[i] for i in s), *(terms[s[a], s[b]] for a, b in self.edges)] for s in set(sets)}
        width = len(self.history.start) + len(self.edges)
        columns = np.array([known[s] for s in sets], dtype=np.int32).ravel()
        return csr_array((np.ones(columns.size), columns, width * np.arange(len(sets) + 1)), (len(sets), len(terms)))

    def _facts(self, edits: dict[int, Candidate]) -> Array:
        """For each edit: whether the drift applies, the judge's opinion, its record in earlier runs, and its growth."""
        lessons = {(r.id, name): r.prior.mean for r in self.task.refinements if r.prior for name in r.agents}
        facts = np.zeros((len(edits), 4))
        for line, edit in zip(facts, edits.values(), strict=True):
            opinion = self.history.opinions.get(edit.id)
            line[0] = edit.origin in ("mutator", "knowledge")
            line[1] = self.sizes[edit.id] * opinion.mean / self.opinion_scale if opinion else 0.0
            promise = CARRY * lessons.get((edit.refinement or "", edit.agent), 0.0)
            line[2] = min(MOST_CARRIED, max(-MOST_CARRIED, promise))
            line[3] = line[0] * GROWTH.get(edit.edit.kind if edit.edit else "", 0.0)
        return facts

    def _rival_root(self, candidate: int) -> tuple[int, ...]:
        """A starting prompt has an effect of its own only where other whole prompts stand against it."""
        return (self.roots[candidate],) if self.task.given[self.history.candidates[candidate].agent] else ()

    def _pair(self, a: int, b: int) -> dict[int, float]:
        """One effect for how the two whole prompts suit each other, and one for these two versions of them."""
        roots = self.roots[a], self.roots[b]
        rivals = len(self._rival_root(a)) + len(self._rival_root(b))
        sizes = {(a, b): PAIR} | ({roots: PAIR * WHOLE**rivals} if rivals else {})
        return {self.columns.setdefault(pair, len(self.columns)): size for pair, size in sizes.items()}


def _size(edit: Candidate) -> float:
    return 1.0 if edit.edit and edit.edit.kind != "rewrite" else WHOLE


def _identity(edit: Candidate) -> Hashable:
    """The same edit made to two versions of a prompt is one effect."""
    return (edit.agent, edit.edit) if edit.edit else edit.id


def _sparse(lines: Sequence[dict[int, float]], width: int) -> csr_array:
    starts = np.cumsum([0, *map(len, lines)])
    columns = np.fromiter(chain.from_iterable(lines), np.int32, starts[-1])
    values = np.fromiter(chain.from_iterable(line.values() for line in lines), float, starts[-1])
    return csr_array((values, columns, starts), (len(lines), width))
