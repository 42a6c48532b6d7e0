"""The terms whose effects add up to a prompt set's score.

A term is a whole prompt that has rivals, a mutation that a prompt still holds, or something that two prompts on a
hand-off do together. It counts only in rollouts in which its agents ran.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import scipy

from mapro_core.search.belief import constants
from mapro_core.search.belief.opinions import in_force, typical_opinion
from mapro_core.search.history import History
from mapro_core.search.records import Pools, PromptSet
from mapro_core.search.task import Task


@dataclass(frozen=True)
class Term:
    """`size`, `expected` and `judged` are in scales, and describe the effect on any row.

    On the rows of `aim`, which stand for `share` of all rows, the term has a second effect of its own.
    """

    agents: frozenset[str]
    size: float
    expected: float = 0.0
    judged: float = 0.0
    aim: frozenset[str] = frozenset()
    share: float = 0.0


class Terms:
    """Those of the sets and pools given, by number. Any bundle of their mutations can be asked about later."""

    def __init__(self, task: Task, history: History, sets: Iterable[PromptSet], pools: Pools) -> None:
        self.task, self.history, self.opinion_scale = task, history, typical_opinion(history)
        self.all: list[Term] = []
        self._numbers: dict[Hashable, int] = {}
        self._of_candidate: dict[int, list[int]] = {}
        self._halves: dict[int, dict[int, int]] = {}
        self._tried = {history.changes[mutation]: mutation for mutation in history.evidence}
        place = {name: i for i, name in enumerate(task.pipeline.names)}
        self._handoffs = [(place[a], place[b]) for a, b in task.pipeline.handoffs]
        for prompts in sets:
            self.of_set(prompts)
        for candidate in chain(*pools.values()):
            self.of_candidate(candidate)
        for source, target in task.pipeline.handoffs if pools else ():
            for a in pools[source]:
                for b in pools[target]:
                    self.of_handoff(a, b)

    def of_set(self, prompts: PromptSet) -> list[int]:
        handoffs = (self.of_handoff(prompts[a], prompts[b]) for a, b in self._handoffs)
        return list(dict.fromkeys(chain(*map(self.of_candidate, prompts), *handoffs)))

    def of_candidate(self, candidate: int) -> list[int]:
        if candidate not in self._of_candidate:
            history = self.history
            agent, root = history.candidates[candidate].agent, history.roots[candidate]
            held = in_force(history, candidate)
            numbers = {m: self.of_mutation(m) for m in history.parts[candidate]}
            pairs = {m: history.candidates[m].pair for m in held if self.task.options.handoff_effects}
            self._halves[candidate] = {pair: m for m, pair in pairs.items() if pair is not None}
            found = [numbers[m] for m in held if pairs.get(m) is None]
            if self.task.given[agent]:
                size = constants.WHOLE_PROMPT
                found.append(self._number(root, Term(frozenset([agent]), size, judged=size * self._opinion(root))))
            self._of_candidate[candidate] = found
        return self._of_candidate[candidate]

    def of_handoff(self, a: int, b: int) -> list[int]:
        """A pair of mutations counts where both ends hold their half, and a half alone counts as a harm."""
        if not self.task.options.handoff_effects:
            return []
        history = self.history
        agents = frozenset(history.candidates[end].agent for end in (a, b))
        found = []
        if all(self.task.given[agent] for agent in agents):
            found.append(self._number((history.roots[a], history.roots[b]), Term(agents, constants.TWO_PROMPTS)))
        for end in (a, b):
            self.of_candidate(end)
        for pair, half in (self._halves[a] | self._halves[b]).items():
            if self._pair_agents(pair) == agents:
                both = pair in self._halves[a] and pair in self._halves[b]
                found.append(self.of_mutation(half) if both else self._alone(half))
        return found

    def of_mutation(self, mutation: int) -> int:
        """Two mutations of one wording are one term, and so are the halves of a pair."""
        history = self.history
        found = history.candidates[mutation]
        key, agents = history.changes[mutation], frozenset([found.agent])
        if found.pair is not None and self.task.options.handoff_effects:
            self._alone(mutation)
            key, agents = ("pair", found.pair), self._pair_agents(found.pair)
        if key in self._numbers:
            return self._numbers[key]
        if found.is_move:
            return self._number(key, Term(agents, constants.ANOTHER_MODEL))
        evidence = history.evidence.get(self._tried.get(history.changes[mutation], mutation))
        if evidence and found.fault is not None:
            size = constants.SIDE_EFFECT
        elif found.edit and found.edit.kind in ("variant", "recast"):
            size = constants.WHOLE_PROMPT
        else:
            size = 1.0
        if evidence is None:
            return self._number(key, Term(agents, size, judged=size * self._opinion(mutation)))
        broken = len(evidence.broken) / max(constants.LEAST_PASSING_ROWS, len(evidence.passing))
        size += constants.BREAKING * broken
        expected, judged = constants.BREAKING_HARM * broken, size * self._opinion(mutation)
        return self._number(key, Term(agents, size, expected, judged, frozenset(evidence.aim), evidence.share))

    def matrix(self, lines: Sequence[Sequence[int]]) -> "scipy.sparse.csr_array":
        """A row for each list of terms, with a one for each."""
        starts = np.cumsum([0, *map(len, lines)])
        columns = np.fromiter(chain.from_iterable(lines), np.int32, starts[-1])
        return scipy.sparse.csr_array((np.ones(columns.size), columns, starts), (len(lines), len(self.all)))

    def _alone(self, half: int) -> int:
        agents = frozenset([self.history.candidates[half].agent])
        return self._number(("alone", half), Term(agents, constants.HALF_A_PAIR, constants.HALF_A_PAIR_HARM))

    def _pair_agents(self, pair: int) -> frozenset[str]:
        return frozenset(half.agent for half in self.history.candidates[pair : pair + 2])

    def _opinion(self, candidate: int) -> float:
        opinion = self.history.opinions.get(candidate)
        return opinion.mean / self.opinion_scale if opinion else 0.0

    def _number(self, key: Hashable, term: Term) -> int:
        if key not in self._numbers:
            self._numbers[key] = len(self.all)
            self.all.append(term)
        return self._numbers[key]
