"""The default method: one belief takes both the judge's scores and rollout results, and learns whom to trust."""

from dataclasses import replace

from mapro_core.search.belief.opinions import LEAST_TRUST, updated_opinions
from mapro_core.search.context import Method, Search
from mapro_core.search.records import Step
from mapro_core.search.stages.blame import blame, blame_calls
from mapro_core.search.stages.check import final_test
from mapro_core.search.stages.evaluate import BATCH, evaluate
from mapro_core.search.stages.guard import check_by_belief
from mapro_core.search.stages.mutate import affordable, mutate_incumbent
from mapro_core.search.stages.score import score, score_calls, spoke
from mapro_core.search.stages.stop import stop
from mapro_core.search.stages.trials import NEGLIGIBLE, select_by_belief, try_sets
from mapro_core.search.task import Task

REST = 3  # a judge that is distrusted or gives no scores is asked only once in so many rounds
PATIENCE = 6
RIVALS = 2


def _score(search: Search) -> Step | None:
    history = search.history
    if last := history.last_judged:
        judged = {i for judgement in last.judgements.values() for i in judgement.pool}
        if all(len(pool) == 1 or judged.issuperset(pool) for pool in search.pools.values()):
            return None
        trust = history.selection.trust if history.selection else None
        mute = not spoke(last.judgements.values())
        if (mute or (trust and trust.mean < LEAST_TRUST)) and search.round - last.number < REST:
            return None
    step = score(search, thrifty=True)
    return step and replace(step, opinions=updated_opinions(history, step))


def _evaluate(search: Search) -> Step | None:
    """With fixed pools there is nothing to blame, and the trials already run the likely best sets."""
    return evaluate(search) if search.task.mutable or not search.round else None


def _mutate(search: Search) -> Step | None:
    """Beside the incumbent a pool keeps its best rivals, given prompts, and the start while no gain is clear."""
    history, selection = search.history, search.history.selection
    kept: dict[str, list[int]] = {name: [] for name in search.task.mutable}
    for name, current, start in zip(history.pipeline.names, history.incumbent, history.start, strict=True):
        if selection and name in kept:
            ranked = sorted(zip(selection.combined.nodes[name], selection.pools[name], strict=True), reverse=True)
            rivals = [i for _, i in ranked if i != current]
            whole = [i for i in rivals if history.candidates[i].origin in ("given", "person")][:2]
            astray = selection.gain is not None and selection.gain.mean < selection.gain.sd
            kept[name] += search.allowed([*rivals[:RIVALS], *whole, *[start] * astray])
    probes = sum(len(set(candidates)) for candidates in kept.values()) * search.task.probe_calls
    poorer = replace(search, calls_left=search.calls_left - probes)
    if poorer.spare < _round_calls(search.task, 1):
        return mutate_incumbent(search, 1)
    return mutate_incumbent(search, affordable(poorer, search.task.options.pool_size - 1), kept)


def _stalled(search: Search) -> str | None:
    patience = (search.task.options.patience or PATIENCE) if search.task.mutable else 2
    progress = [turn.selection.progress or 0.0 for turn in search.history.rounds if turn.selection]
    if len(progress) >= patience and sum(progress[-patience:]) < patience * NEGLIGIBLE:
        return f"stalled: the expected gain has been negligible for {patience} rounds"
    return None


def _round_calls(task: Task, fresh: int) -> int:
    if not task.mutable:
        return 2 * task.rollout_calls
    scoring = score_calls(task, task.pool_sizes(fresh), whole_tables=True) * task.options.judge
    return blame_calls(task) + fresh * len(task.mutable) + scoring + BATCH * task.rollout_calls


MAPRO = Method(
    summary="Combines the judge's scores with measured results, and learns how far to trust the judge",
    opening=("evaluate", "stop", "blame", "mutate"),
    round=("score", "try", "select", "evaluate", "check", "stop", "blame", "mutate"),
    stages={
        "score": _score,
        "try": try_sets,
        "select": select_by_belief,
        "evaluate": _evaluate,
        "check": check_by_belief,
        "stop": stop,
        "blame": blame,
        "mutate": _mutate,
        "test": final_test,
    },
    stalled=_stalled,
    round_calls=_round_calls,
    cards=lambda task: (task.options.pool_size - 1) * len(task.mutable),
    validation_share=0.09,
    least_validation_rows=2,
)
