"""Blame: the metric's feedback on a failing rollout, passed upstream in reverse topological order."""

from mapro_core.pipeline.graph import Pipeline
from mapro_core.search.context import Search
from mapro_core.search.lab import BlameCase
from mapro_core.search.records import Blame, Step, Trial
from mapro_core.search.stages.evaluate import examples, fell_short, with_findings
from mapro_core.search.task import Task


def blame_calls(task: Task) -> int:
    return len({target for _, target in task.pipeline.handoffs}) if task.mutable else 0


def blame(search: Search, downstream: bool = True) -> Step | None:
    """Without `downstream`, only the global feedback is recorded."""
    history, pipeline = search.history, search.task.pipeline
    if not search.task.mutable or (index := _failure(search)) is None:
        return None
    trial = history.trials[index]
    found: list[tuple[str, str | None, str]] = [
        (pipeline.output, None, trial.rollout.feedback or "The answer is wrong.")
    ]
    for wave in _waves(pipeline) if downstream and blame_calls(search.task) <= search.spare else ():
        cases = [case for name in wave if (case := _case(search, trial, name, found))]
        for case, complaints in zip(cases, search.lab.each(search.lab.advisers.blame, cases), strict=True):
            parents = [parent.agent for parent in case.parents]
            found += [(parent, case.turn.agent, complaints[parent]) for parent in parents if parent in complaints]
    accused = {agent for agent, _, _ in found}
    return search.step(
        blames=tuple(Blame(i, *item, index, search.round) for i, item in enumerate(found, len(history.blames))),
        demonstrations=with_findings(search, ((n, example, False) for n, example in examples(trial) if n in accused)),
    )


def _failure(search: Search) -> int | None:
    """The recent failure most like the incumbent, and among those the worst and newest not yet blamed."""
    history = search.history
    blamed = {blame.trial for blame in history.blames}

    def rank(index: int) -> tuple[bool, int, float, int]:
        trial = history.trials[index]
        distance = sum(a != b for a, b in zip(trial.prompts, history.incumbent, strict=True))
        return index in blamed, distance, trial.rollout.score or 0, -index

    failures = [index for index, trial in enumerate(history.trials) if fell_short(trial)]
    return min(failures[-20:], key=rank, default=None)


def _waves(pipeline: Pipeline) -> list[list[str]]:
    """Agents by their distance from the end; those of one wave have heard all complaints, and can run together."""
    depth: dict[str, int] = {}
    for name in reversed(pipeline.order):
        below = (depth[target] for source, target in pipeline.handoffs if source == name and target in depth)
        depth[name] = 1 + max(below, default=-1)
    return [[name for name in depth if depth[name] == wave] for wave in range(max(depth.values()) + 1)]


def _case(search: Search, trial: Trial, name: str, found: list[tuple[str, str | None, str]]) -> BlameCase | None:
    rollout = trial.rollout
    parents = tuple(turn for p in search.task.pipeline.parents(name) if p != name and (turn := rollout.turn(p)))
    if not (parents and (turn := rollout.turn(name))):
        return None
    complaints = tuple(text for agent, accuser, text in found if agent == name and accuser)
    return BlameCase(turn, search.history.prompts(trial.prompts)[name], parents, rollout.feedback, complaints)
