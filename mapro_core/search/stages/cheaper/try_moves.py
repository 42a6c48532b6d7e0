"""Try moves. A model acts on every row, so each move runs on the same fair sample of rows as the incumbent."""

from collections.abc import Sequence
from statistics import fmean

from mapro_core.search.belief.posterior import Belief
from mapro_core.search.context import Search
from mapro_core.search.forecast import MOVE_ROWS
from mapro_core.search.model_costs import ALLOWANCES
from mapro_core.search.mutations.move import on_each_model
from mapro_core.search.pools import untried
from mapro_core.search.records import Evidence, PromptSet
from mapro_core.search.stages.trying.reruns import A_CHANGE
from mapro_core.search.steps import Tried

WAVE = 8  # rows
MOST_OF_THE_MONEY = 0.4
CHANCE_LOSS = 0.07  # Two of those rows, which an equal model often loses.


def try_moves(search: Search) -> Tried | None:
    """Each move alone, and all the moves to one model together, since the cheapest set is usually that."""
    history = search.history
    moves = [mutation for mutation in untried(search) if history.candidates[mutation].is_move]
    if not moves:
        return None
    alone = {move: _with_moves(search, [move]) for move in moves}
    models = dict.fromkeys(map(history.model_of, moves))
    together = [_with_moves(search, [m for m in moves if history.model_of(m) == model]) for model in models]
    _run(search, list(dict.fromkeys((history.incumbent, *together, *alone.values()))))
    evidence = {move: _evidence(search, prompts) for move, prompts in alone.items()}
    history.evidence.update(evidence)
    history.to_retry.difference_update(evidence)
    view = Belief(search.task, history, history.pools).view(search.rng, measured=True)
    effects = {move: view.effect(move) for move, found in evidence.items() if found.failing or found.passing}
    return Tried(evidence=evidence, effects=effects)


def _with_moves(search: Search, moves: Sequence[int]) -> PromptSet:
    history, prompts = search.history, list(search.history.incumbent)
    for move in moves:
        place = history.start_of(history.candidates[move].agent)
        options = on_each_model(search, [history.incumbent[place]], history.twins(move))
        prompts[place] = next((i for i in options if history.model_of(i) == history.model_of(move)), prompts[place])
    return tuple(prompts)


def _run(search: Search, sets: Sequence[PromptSet]) -> None:
    """Row by row, so that a small budget leaves the sets on equal terms. The first row shows what the models cost."""
    budget, rows = search.budget, list(search.task.train_rows.values())[:MOVE_ROWS]
    kept_back = budget.rollouts * (1 - MOST_OF_THE_MONEY if search.editable else 0)
    jobs, size = [(prompts, row) for row in rows for prompts in sets], len(sets)
    while jobs and (count := min(size, int(budget.rollouts - kept_back))) > 0:
        search.roll_out(jobs[:count])
        jobs, size = jobs[count:], WAVE * len(sets)


def _evidence(search: Search, prompts: PromptSet) -> Evidence:
    """A move has worked if it may be worth its loss, if need be once its faults are mended."""
    history, margin = search.history, search.task.options.margin
    before, after = history.scores("train", history.incumbent), history.scores("train", prompts)
    changes = {row: after[row] - before[row] for row in after if row in before}
    bearable = CHANCE_LOSS + (0.0 if margin is None else margin + (ALLOWANCES[0] if search.editable else 0.0))
    return Evidence(
        worked=bool(changes) and fmean(changes.values()) >= -bearable,
        failing=tuple(row for row in changes if before[row] < 1),
        fixed=tuple(row for row, change in changes.items() if change >= A_CHANGE),
        passing=tuple(row for row in changes if before[row] == 1),
        broken=tuple(row for row, change in changes.items() if change <= -A_CHANGE and before[row] == 1),
    )
