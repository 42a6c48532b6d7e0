"""Try, and select on what was measured: Thompson draws from the belief, each solved exactly by max-product."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations, takewhile

import networkx as nx
import numpy as np

from mapro_core.data.rows import Row
from mapro_core.pipeline.graph import Edge
from mapro_core.search.belief.design import DRIFT
from mapro_core.search.belief.opinions import centred
from mapro_core.search.belief.posterior import SCALES, TRUSTS, Belief, results_of
from mapro_core.search.belief.rewards import effect_tables, interplay
from mapro_core.search.context import Search
from mapro_core.search.history import Round
from mapro_core.search.records import PromptSet, Selection, Step, Tables, Trial
from mapro_core.search.selection import Array
from mapro_core.search.stages.evaluate import BATCH
from mapro_core.search.stages.select import adopt, judged_tables

MOST_ROUNDS = 25  # a budget for more rounds than this goes into measuring instead
FIXED_POOL_TRIALS = 8
STUCK_TRIALS = 6
NEGLIGIBLE = 0.005  # a gain in score
EXPLORE = 0.6  # the share of a draw's departure from the mean that is kept
SETS_PER_ROW = 6
JUDGED_INTERPLAY = 0.25
SENTENCE_COST = 0.3  # users pay for every token, so an added sentence must promise this share of a typical effect


def try_sets(search: Search) -> Step | None:
    task, history, pools = search.task, search.history, search.pools
    if all(len(pool) == 1 for pool in pools.values()):
        return None
    belief = Belief(task, history, results_of(history.trials), pools)
    stuck = _rounds_stuck(search)
    wanted = max(_worthwhile(search, belief), STUCK_TRIALS * min(stuck, 4))
    count = min(wanted, search.spare // task.rollout_calls - BATCH * bool(task.mutable))
    rows, trials = _RowChooser(search), list[Trial]()
    extra, size = _judged_interplay(search, belief, judged_tables(search)), max(FIXED_POOL_TRIALS, -(-count // 3))
    for done in range(0, count, size):
        if done:
            belief = Belief(task, history, results_of([*history.trials, *trials]), pools)
        mean = belief.expected(measured=stuck > 0)
        draws = mean + EXPLORE * (belief.draws(search.rng, min(size, count - done), measured=stuck > 0) - mean)
        sets = effect_tables(belief.design, pools, draws, extra).best_sets()
        trials += search.roll_out([(prompts, row) for prompts in sets if (row := rows.take(prompts))])
    return search.step(trials=tuple(trials)) if trials else None


def select_by_belief(search: Search) -> Step:
    task, history, pools = search.task, search.history, search.pools
    belief = Belief(task, history, results_of(history.trials), pools, [history.start, history.incumbent])
    design, judged = belief.design, judged_tables(search)
    extra = _judged_interplay(search, belief, judged)
    tokens = SENTENCE_COST * float(SCALES @ belief.weights.sum(axis=1)) * design.added
    combined = effect_tables(design, pools, (belief.expected() - tokens)[None], extra)
    measured = effect_tables(design, pools, belief.expected(measured=True)[None], {})
    temperature = max(combined.widest, measured.widest, 0.01) / 3
    draws = belief.draws(search.rng, 48)
    possible = effect_tables(design, pools, draws, extra)
    selection = Selection(
        pools,
        judged,
        combined.rewards(temperature),
        history.incumbent,
        measured=measured.rewards(temperature),
        spread=possible.spreads(),
        measured_spread=effect_tables(design, pools, belief.draws(search.rng, 48, measured=True), {}).spreads(),
        trust=belief.trust if history.opinions else None,
    )

    def forecast(chosen: PromptSet) -> dict[str, object]:
        overall, now = belief.gains([(history.start, chosen), (history.incumbent, chosen)])
        # A linear model promises gains even near a perfect score.
        progress = now.estimate.mean * min(1.0, 4 * (1 - float(belief.scores[-30:].mean())))
        if not task.mutable:
            regrets = design.of_sets(possible.best_sets()).toarray() - design.of_sets([chosen]).toarray()
            progress = float((regrets * draws).sum(axis=1).mean())
        return {"predicted": belief.predicted(chosen), "gain": overall.estimate, "progress": progress}

    return adopt(search, selection, forecast)


def _rounds_stuck(search: Search) -> int:
    """The latest rounds in which the search got nowhere. It then measures more, and without the judge's guidance."""
    results = results_of(search.history.trials)
    never_scored = len(results) > 2 and not any(result.score for result in results)

    def stuck(turn: Round) -> bool:
        return turn.selection is not None and ((turn.selection.progress or 0) < NEGLIGIBLE or never_scored)

    return len(list(takewhile(stuck, reversed(search.history.rounds[: search.round])))) if search.task.mutable else 0


def _worthwhile(search: Search, belief: Belief) -> int:
    """The number of trials that gains most per call: many if effects are large and the judge poor, else few."""
    task = search.task
    if not task.mutable:
        return max(FIXED_POOL_TRIALS, belief.rollouts // 4)
    size = float(np.mean([len(search.pools[name]) for name in task.mutable]))
    counts = np.array([0, 2, 4, 8, 12, 16, 24, 32, 48, 64, 96])[:, None, None]
    untried = [i for pool in search.pools.values() for i in pool if i not in search.history.incumbent]
    weight = float(np.mean([belief.design.sizes.get(i, 1.0) ** 2 for i in untried] or [1.0]))
    learned = counts / size * weight * SCALES[:, None] ** 2
    known = TRUSTS.clip(0) ** 2 * _told_apart(search.history.rounds[-1]) + learned / (learned + belief.variance * 0.6)
    gain = SCALES[:, None] * np.maximum(0, np.sqrt(known) + DRIFT / 2)
    fixed = search.method.round_calls(task, round(size) - 1)
    worth = (gain * belief.weights).sum(axis=(1, 2)) / (fixed + counts.ravel() * task.rollout_calls)

    def room(rounds: int) -> int:
        return (task.budget // rounds - fixed) // task.rollout_calls

    # Calls that no later round could use may as well measure.
    unused = max(min(96, room(MOST_ROUNDS)), min(16, room(2 * (task.options.rounds or MOST_ROUNDS))))
    return max(int(counts.ravel()[worth.argmax()]), unused)


def _told_apart(turn: Round) -> float:
    """The share of pairs of rivals that the judge ranked in this round. A tie says nothing, however good the judge."""
    pairs = [pair for judgement in turn.judgements.values() for pair in combinations(judgement.scores, 2)]
    return sum(None not in pair and pair[0] != pair[1] for pair in pairs) / max(1, len(pairs))


def _judged_interplay(search: Search, belief: Belief, judged: Tables) -> dict[Edge, Array]:
    """What the judge saw in particular pairs, as far as it is trusted."""
    worth = JUDGED_INTERPLAY * float(SCALES @ belief.weights @ TRUSTS) / belief.design.opinion_scale
    tables = zip(search.task.pipeline.handoffs, judged.handoffs, strict=True)
    return {edge: worth * interplay(centred(table)) for edge, table in tables}


class _RowChooser:
    """Puts each trial on the row where most of its upstream calls are already paid for, a few sets to a row."""

    def __init__(self, search: Search) -> None:
        pipeline = search.task.pipeline
        graph = nx.DiGraph(pipeline.handoffs)
        graph.add_nodes_from(pipeline.names)
        place = {name: i for i, name in enumerate(pipeline.names)}
        self.upstream = [sorted(place[a] for a in {name, *nx.ancestors(graph, name)}) for name in pipeline.names]
        self.rows = search.task.train_rows
        self.run: dict[str, list[PromptSet]] = {row: [] for row in self.rows}
        for trial in search.history.trials:
            if trial.split == "train" and trial.rollout.row in self.run:
                self.run[trial.rollout.row].append(trial.prompts)

    def take(self, prompts: PromptSet) -> Row | None:
        uses = Counter({row: len(sets) for row, sets in self.run.items() if prompts not in sets})
        if not uses:
            return None
        lap = min(uses.values()) // SETS_PER_ROW
        in_lap = sorted((row for row in uses if uses[row] // SETS_PER_ROW == lap), key=lambda row: -uses[row])
        row = max(in_lap[:8], key=lambda row: self._paid(prompts, self.run[row][-8:]))
        self.run[row].append(prompts)
        return self.rows[row]

    def _paid(self, prompts: PromptSet, others: Sequence[PromptSet]) -> int:
        return sum(any(all(prompts[i] == other[i] for i in above) for other in others) for above in self.upstream)
