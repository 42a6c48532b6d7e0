"""Try rival whole prompts: Thompson draws from the belief, each solved exactly by max-product and rolled out."""

from collections import Counter
from collections.abc import Sequence

from mapro_core.data.rows import Row
from mapro_core.search.belief.posterior import Belief
from mapro_core.search.belief.rewards import Layout
from mapro_core.search.context import Search
from mapro_core.search.records import PromptSet
from mapro_core.search.stages.select import judged_interplay
from mapro_core.search.steps import Tried

WAVE = 4  # rollouts between two fits, at the start
WAVES_IN_A_ROUND = 3
GROWTH = 0.25  # A round adds this share of the rollouts so far, since later ones each tell less.
ROLLOUTS_PER_RIVAL = 8  # before mutations begin, in a pipeline that may also be edited
MOST_OF_THE_MONEY = 0.3
EXPLORE = 0.6  # the share of a draw's departure from the mean that is kept: plain Thompson draws stray too long
SETS_PER_ROW = 6
ROWS_COMPARED = 8


def try_rival_prompts(search: Search) -> Tried | None:
    """Prompts that may be edited settle on a whole prompt in round 0. Fixed pools race in every round."""
    task, history = search.task, search.history
    pools = {name: pool if task.given[name] else (search.current(name).id,) for name, pool in search.pools.items()}
    rivals = sum(len(pool) - 1 for pool in pools.values())
    is_due = search.round == 0 if task.mutable else search.round > 0
    if not (rivals and is_due):
        return None
    size = max(WAVE, int(GROWTH * len(history.training)) // WAVES_IN_A_ROUND)
    wanted = WAVES_IN_A_ROUND * size
    if task.mutable:
        wanted = min(ROLLOUTS_PER_RIVAL * rivals, round(MOST_OF_THE_MONEY * search.budget.rollouts))
        size = max(WAVE, wanted // (2 * WAVES_IN_A_ROUND))
    before, rows = len(history.trials), _RowChooser(search)
    for done in range(0, wanted, size):
        if not (count := min(size, wanted - done, search.budget.rollouts)):
            break
        belief = Belief(task, history, pools)
        view = belief.view(search.rng, draws=count)
        draws = view.mean + EXPLORE * (view.draws - view.mean)
        sets = Layout(belief.terms, pools).effects(draws, None, judged_interplay(search, belief, pools)).best_sets()
        search.roll_out([(prompts, row) for prompts in _sharing_calls(search, sets) if (row := rows.take(prompts))])
    return Tried() if len(history.trials) > before else None


def _sharing_calls(search: Search, sets: Sequence[PromptSet]) -> list[PromptSet]:
    """Each later set takes its first agents from the first set, and so costs only the calls of the rest."""
    pipeline = search.task.pipeline
    depth = [pipeline.order.index(name) for name in pipeline.names]
    spliced = [sets[0]]
    for prompts in sets[1:]:
        cuts = range(len(depth) - 1, -1, -1)
        options = (tuple(a if d < cut else b for a, b, d in zip(sets[0], prompts, depth, strict=True)) for cut in cuts)
        spliced.append(next((option for option in options if option not in spliced), prompts))
    return spliced


class _RowChooser:
    """Puts each trial on the row where most of its upstream calls are already paid for, a few sets to a row."""

    def __init__(self, search: Search) -> None:
        import networkx as nx  # It would cost every command 60 ms.

        pipeline = search.task.pipeline
        graph = nx.DiGraph(pipeline.handoffs)
        graph.add_nodes_from(pipeline.names)
        place = {name: i for i, name in enumerate(pipeline.names)}
        self.upstream = [sorted(place[a] for a in {name, *nx.ancestors(graph, name)}) for name in pipeline.names]
        self.rows = search.task.train_rows
        self.run: dict[str, list[PromptSet]] = {row: [] for row in self.rows}
        for trial in search.history.training.values():
            if trial.rollout.row in self.run:
                self.run[trial.rollout.row].append(trial.prompts)

    def take(self, prompts: PromptSet) -> Row | None:
        uses = Counter({row: len(sets) for row, sets in self.run.items() if prompts not in sets})
        if not uses:
            return None
        lap = min(uses.values()) // SETS_PER_ROW
        in_lap = sorted((row for row in uses if uses[row] // SETS_PER_ROW == lap), key=lambda row: -uses[row])
        row = max(in_lap[:ROWS_COMPARED], key=lambda row: self._paid(prompts, self.run[row][-ROWS_COMPARED:]))
        self.run[row].append(prompts)
        return self.rows[row]

    def _paid(self, prompts: PromptSet, others: Sequence[PromptSet]) -> int:
        return sum(any(all(prompts[i] == other[i] for i in above) for other in others) for above in self.upstream)
