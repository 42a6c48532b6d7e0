"""Score: run each candidate on a probe row, and have the judge rank pools (4) and hand-offs (5)."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from mapro_core.data.rows import Row
from mapro_core.execution.rollout import Turn
from mapro_core.search.context import Search
from mapro_core.search.lab import HandoffCase, PoolCase, Ruling
from mapro_core.search.records import Demonstrations, HandoffJudgement, PoolJudgement, Step
from mapro_core.search.stages.evaluate import passed
from mapro_core.search.task import Task

Probes = Mapping[int, Turn | None]


def score_calls(task: Task, sizes: Mapping[str, int], whole_tables: bool) -> int:
    """The most that scoring pools of these sizes costs. A judgement may be asked for twice."""
    probes = sum(size - 1 for size in sizes.values()) * task.probe_calls
    open_edges = [source for source, target in task.pipeline.handoffs if sizes[source] * sizes[target] > 1]
    tables = len(open_edges) if whole_tables else sum(sizes[source] for source in open_edges)
    return probes + 2 * (sum(size > 1 for size in sizes.values()) + tables)


def score(search: Search, thrifty: bool = False) -> Step | None:
    """As published, a hand-off takes a call per upstream candidate. If `thrifty`, it takes one.

    Then too, a judge that has not just given scores is tried on one pool before the rest is paid for.
    """
    history, pools = search.history, search.pools
    needed = score_calls(search.task, {name: len(pool) for name, pool in pools.items()}, thrifty)
    if not (search.task.options.judge and 0 < needed <= search.spare and (row := _probe_row(search))):
        return None
    seeds = {name: search.seed() for name in pools if len(pools[name]) > 1}
    probes, judged = dict[int, Turn | None](), list[PoolJudgement | HandoffJudgement]()
    last = history.last_judged
    if thrifty and not (last and spoke(last.judgements.values())):
        name = list(seeds)[sum(bool(turn.judgements) for turn in history.rounds) % len(seeds)]
        probes |= _probe(search, row, pools[name])
        judged.append(first := _judge_pool(search, name, row, probes, seeds.pop(name)))
        if not spoke([first]):
            return search.step(judgements=(first,))
    probes |= _probe(search, row, [i for pool in pools.values() for i in pool if i not in probes])
    jobs: list[Callable[[], PoolJudgement | HandoffJudgement]] = [
        partial(_judge_pool, search, name, row, probes, seed) for name, seed in seeds.items()
    ]
    jobs += [
        partial(_judge_handoff, search, source, target, probes, thrifty, search.seed())
        for source, target in history.pipeline.handoffs
        if len(pools[source]) * len(pools[target]) > 1
    ]
    judged += search.lab.each(lambda job: job(), jobs)
    return search.step(
        judgements=tuple(j for j in judged if isinstance(j, PoolJudgement)),
        handoff_judgements=tuple(j for j in judged if isinstance(j, HandoffJudgement)),
    )


def spoke(judgements: Iterable[PoolJudgement]) -> bool:
    """Whether the judge gave any score."""
    return any(score is not None for judgement in judgements for score in judgement.scores)


def _probe_row(search: Search) -> Row | None:
    """A row that the incumbent has run, so the work upstream is cached: unused ones first, then the hardest."""
    scores = search.history.scores("train", search.history.incumbent)
    used = {j.row for turn in search.history.rounds for j in turn.judgements.values()}
    row = min(reversed(scores), key=lambda row: (row in used, scores[row]), default=None)
    return search.task.train_rows.get(row) if row else None


def _probe(search: Search, row: Row, candidates: Sequence[int]) -> Probes:
    history = search.history
    prompts, known = history.prompts(history.incumbent), history.results["train", history.incumbent][row.id].rollout

    def run(i: int) -> Turn | None:
        candidate = history.candidates[i]
        if i in history.incumbent:
            return next((turn for turn in known.turns if turn.agent == candidate.agent), None)
        return search.lab.executor.probe({**prompts, candidate.agent: candidate.text}, row, candidate.agent)

    return dict(zip(candidates, search.lab.each(run, candidates), strict=True))


def _judge_pool(search: Search, name: str, row: Row, probes: Probes, seed: int) -> PoolJudgement:
    history, pool = search.history, search.pools[name]
    turns = {i: turn for i in pool if (turn := probes[i])}
    shown = next((turn.input for turn in turns.values()), "")
    rulings: dict[int, tuple[float | None, str]] = {}
    if len(turns) > 1:
        solved = (t.rollout for t in reversed(history.trials) if t.rollout.row == row.id and passed(t))
        desirable = next((turn.output for rollout in solved if (turn := rollout.turn(name))), None)
        case = PoolCase(
            name,
            tuple(history.candidates[i].text for i in turns),
            shown,
            tuple(turn.output for turn in turns.values()),
            desirable,
            _expected(row),
            history.demonstrations.get(name, Demonstrations()),
            seed,
        )
        ruling = search.lab.advisers.judge_pool(case)
        reasons = (*ruling.reasons, *[""] * len(turns))
        rulings = dict(zip(turns, zip(ruling.scores, reasons, strict=False), strict=True))
    scores, why = zip(*(rulings.get(i, (None, "")) for i in pool), strict=True)
    outputs = tuple(turns[i].output if i in turns else None for i in pool)
    return PoolJudgement(name, pool, row.id, shown, outputs, scores, why)


def _judge_handoff(
    search: Search, source: str, target: str, probes: Probes, whole: bool, seed: int
) -> HandoffJudgement:
    history, above, below = search.history, search.pools[source], search.pools[target]
    outputs = {i: turn.output for i in above if (turn := probes[i])}
    prompts = tuple(history.candidates[i].text for i in below)
    shown = history.demonstrations.get(target, Demonstrations())

    def judge(group: list[int]) -> tuple[Ruling, ...]:
        case = HandoffCase(source, target, tuple(outputs[i] for i in group), prompts, shown, seed + group[0])
        return search.lab.advisers.judge_handoff(case)

    groups = [list(outputs)] if whole and outputs else [[i] for i in outputs]
    rulings = dict(zip(outputs, (r for group in search.lab.each(judge, groups) for r in group), strict=True))
    lines = [rulings.get(i, Ruling((None,) * len(below), ())) for i in above]
    reasons = tuple(" ".join(line.reasons) for line in lines)
    return HandoffJudgement(source, target, above, below, tuple(line.scores for line in lines), reasons)


def _expected(row: Row) -> str:
    if isinstance(row.target, list):
        return " or ".join(map(str, row.target))
    return str(row.target) if isinstance(row.target, str | int | float) else ""
