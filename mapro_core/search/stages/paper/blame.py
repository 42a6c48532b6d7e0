"""The paper's blame: the metric's feedback on one failing rollout, passed upstream in reverse topological order."""

from mapro_core.execution.rollout import Rollout
from mapro_core.models.cost import Cost
from mapro_core.pipeline.graph import Pipeline
from mapro_core.search.advisers import blamer
from mapro_core.search.context import Search
from mapro_core.search.faults import fails
from mapro_core.search.records import Blame
from mapro_core.search.spending import Budget
from mapro_core.search.steps import Blamed

RECENT_FAILURES = 20


def complaints_cost(budget: Budget) -> Cost:
    task = budget.task
    return budget.advice("blame") * len({target for _, target in task.pipeline.handoffs if task.mutable})


def complain(search: Search, downstream: bool = True) -> Blamed | None:
    """Without `downstream`, only the global feedback is recorded."""
    history, pipeline = search.history, search.task.pipeline
    if not search.task.mutable or (index := _failure(search)) is None:
        return None
    trial = history.training[index]
    prompts, failed = history.prompts(trial.prompts), (search.task.train_rows[trial.rollout.row], trial.rollout)
    last_to_run = trial.rollout.turns[-1].agent if trial.rollout.turns else pipeline.outputs[-1]
    scored = pipeline.output if trial.rollout.turn(pipeline.output) else last_to_run
    found: list[tuple[str, str | None, str]] = [(scored, None, trial.rollout.feedback or "The answer is wrong.")]

    def complaints_of(name: str) -> dict[str, str]:
        held = [text for agent, accuser, text in found if agent == name and accuser]
        return blamer.complain(search.services.client, pipeline, prompts, name, failed, held)

    asks_agents = downstream and search.budget.affords(complaints_cost(search.budget))
    for wave in _waves(pipeline) if asks_agents else ():
        accusers = [name for name in wave if _heard_another(pipeline, trial.rollout, name)]
        for accuser, complaints in zip(accusers, list(search.services.each(complaints_of, accusers)), strict=True):
            found += [(parent, accuser, text) for parent, text in complaints.items()]
    return Blamed(
        blames=tuple(Blame(i, *item, index, search.round) for i, item in enumerate(found, len(history.blames)))
    )


def _failure(search: Search) -> int | None:
    """The recent failure most like the incumbent, and among those the worst and newest not yet blamed."""
    history = search.history
    blamed = {blame.trial for blame in history.blames}

    def rank(index: int) -> tuple[bool, int, float, int]:
        trial = history.training[index]
        distance = sum(a != b for a, b in zip(trial.prompts, history.incumbent, strict=True))
        return index in blamed, distance, trial.rollout.score or 0, -index

    failures = [
        i for i, trial in history.training.items() if fails(trial) and trial.rollout.row in search.task.train_rows
    ]
    return min(failures[-RECENT_FAILURES:], key=rank, default=None)


def _waves(pipeline: Pipeline) -> list[list[str]]:
    """Agents by their distance from the end; those of one wave have heard all complaints, and can run together."""
    depth: dict[str, int] = {}
    for name in reversed(pipeline.order):
        below = (depth[target] for source, target in pipeline.handoffs if source == name and target in depth)
        depth[name] = 1 + max(below, default=-1)
    return [[name for name in depth if depth[name] == wave] for wave in range(max(depth.values()) + 1)]


def _heard_another(pipeline: Pipeline, rollout: Rollout, name: str) -> bool:
    return bool(rollout.turn(name)) and any(rollout.turn(p) for p in pipeline.parents(name) if p != name)
