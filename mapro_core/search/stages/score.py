"""Score: run each candidate on a probe row, and have the judge rank pools (4) and hand-offs (5)."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from mapro_core.data.rows import Row
from mapro_core.execution.rollout import Turn
from mapro_core.models.cost import Cost
from mapro_core.search.advisers.judge import HandoffCase, PoolCase, Ruling, judge_handoff, judge_pool
from mapro_core.search.advisers.sheet import Section, about_pipeline, right_answer
from mapro_core.search.budget import Budget
from mapro_core.search.context import Search
from mapro_core.search.faults import fails, passes
from mapro_core.search.records import Demonstrations, HandoffJudgement, PoolJudgement, Trial
from mapro_core.search.steps import Scored

Judgement = PoolJudgement | HandoffJudgement


def score_cost(budget: Budget, sizes: Mapping[str, int], whole_tables: bool) -> Cost:
    """For pools of these sizes. The calls allow for each judgement being asked for twice."""
    task = budget.task
    probes = sum(size - 1 for size in sizes.values()) * min(1.0, task.probe_calls / max(1, len(sizes)))
    open_edges = [source for source, target in task.pipeline.handoffs if sizes[source] * sizes[target] > 1]
    tables = len(open_edges) if whole_tables else sum(sizes[source] for source in open_edges)
    judgements = sum(size > 1 for size in sizes.values()) + tables
    return budget.rollout * probes + (budget.advice("score") + Cost(calls=1)) * judgements


def gave_scores(judgements: Iterable[PoolJudgement]) -> bool:
    return any(score is not None for judgement in judgements for score in judgement.scores)


def score_as_published(search: Search) -> Scored | None:
    """The judge never sees the right answer, but a response that is known to be desirable, where there is one."""
    if not (scoring := _Scoring.start(search, whole_tables=False, prefer_failing=False)):
        return None
    return scoring.finish([])


def score_sparingly(search: Search) -> Scored | None:
    """A hand-off takes one call, and a judge that has not just given scores is tried on one pool before the rest."""
    if not (scoring := _Scoring.start(search, whole_tables=True, prefer_failing=True)):
        return None
    last = search.history.last_judged
    if last and gave_scores(last.judgements.values()):
        return scoring.finish([])
    name = min(scoring.seeds, key=lambda name: len(search.pools[name]))
    scoring.probe(search.pools[name])
    first = scoring.judge_pool(name, scoring.seeds.pop(name))
    return scoring.finish([first]) if gave_scores([first]) else Scored(judgements=(first,))


@dataclass
class _Scoring:
    """The judging of one round's pools on one row. `seeds` holds the pools that are still to be judged."""

    search: Search
    row: Row
    whole_tables: bool
    expected: str
    seeds: dict[str, int]
    probes: dict[int, Turn | None] = field(default_factory=dict)

    @staticmethod
    def start(search: Search, whole_tables: bool, prefer_failing: bool) -> "_Scoring | None":
        sizes = {name: len(pool) for name, pool in search.pools.items()}
        seeds = {name: search.seed() for name, size in sizes.items() if size > 1}
        if not (
            search.task.options.judge
            and seeds
            and search.budget.affords(score_cost(search.budget, sizes, whole_tables))
        ):
            return None
        row = _probe_row(search, prefer_failing)
        return _Scoring(search, row, whole_tables, right_answer(row) if prefer_failing else "", seeds)

    def finish(self, judged: Sequence[Judgement]) -> Scored:
        search, pools = self.search, self.search.pools
        self.probe([i for pool in pools.values() for i in pool if i not in self.probes])
        jobs: list[Callable[[], Judgement]] = [
            partial(self.judge_pool, name, seed) for name, seed in self.seeds.items()
        ]
        jobs += [
            partial(self.judge_handoff, source, target, search.seed())
            for source, target in search.task.pipeline.handoffs
            if len(pools[source]) * len(pools[target]) > 1
        ]
        judged = [*judged, *search.services.each(lambda job: job(), jobs)]
        return Scored(
            judgements=tuple(j for j in judged if isinstance(j, PoolJudgement)),
            handoff_judgements=tuple(j for j in judged if isinstance(j, HandoffJudgement)),
        )

    def probe(self, candidates: Sequence[int]) -> None:
        history = self.search.history
        prompts = history.prompts(history.incumbent)
        known = history.results.get(("train", history.incumbent), {}).get(self.row.id)

        def run(i: int) -> Turn | None:
            candidate = history.candidates[i]
            if known and i in history.incumbent:
                return next((turn for turn in known.rollout.turns if turn.agent == candidate.agent), None)
            return self.search.services.executor.probe(
                {**prompts, candidate.agent: candidate.text}, self.row, candidate.agent
            )

        self.probes.update(zip(candidates, self.search.services.each(run, candidates), strict=True))

    def judge_pool(self, name: str, seed: int) -> PoolJudgement:
        history, pool = self.search.history, self.search.pools[name]
        turns = {i: turn for i in pool if (turn := self.probes[i])}
        shown = next((turn.input for turn in turns.values()), "")
        rulings: dict[int, tuple[float | None, str]] = {}
        if len(turns) > 1:
            solved = (
                t.rollout for t in reversed(history.training.values()) if t.rollout.row == self.row.id and passes(t)
            )
            case = PoolCase(
                context_for(self.search, name),
                name,
                tuple(history.candidates[i].text for i in turns),
                shown,
                tuple(turn.output for turn in turns.values()),
                next((turn.output for rollout in solved if (turn := rollout.turn(name))), ""),
                self.expected,
                history.demonstrations.get(name, Demonstrations()),
                seed,
            )
            ruling = judge_pool(self.search.services.client, case)
            rulings = dict(zip(turns, zip(ruling.scores, ruling.reasons, strict=True), strict=True))
        scores, why = zip(*(rulings.get(i, (None, "")) for i in pool), strict=True)
        outputs = tuple(turns[i].output if i in turns else None for i in pool)
        return PoolJudgement(name, pool, self.row.id, shown, outputs, scores, why)

    def judge_handoff(self, source: str, target: str, seed: int) -> HandoffJudgement:
        search, history = self.search, self.search.history
        above, below = search.pools[source], search.pools[target]
        outputs = {i: turn.output for i in above if (turn := self.probes[i])}
        prompts = tuple(history.candidates[i].text for i in below)
        context, shown = context_for(search), history.demonstrations.get(target, Demonstrations())

        def judge(group: list[int]) -> tuple[Ruling, ...]:
            case = HandoffCase(
                context, source, target, tuple(outputs[i] for i in group), prompts, shown, seed + group[0]
            )
            return judge_handoff(search.services.client, case)

        groups = [list(outputs)] if self.whole_tables and outputs else [[i] for i in outputs]
        rulings = dict(zip(outputs, (r for group in search.services.each(judge, groups) for r in group), strict=True))
        lines = [rulings.get(i, Ruling((None,) * len(below), ())) for i in above]
        reasons = tuple(" ".join(line.reasons) for line in lines)
        return HandoffJudgement(source, target, above, below, tuple(line.scores for line in lines), reasons)


def context_for(search: Search, agent: str | None = None) -> list[Section]:
    """The goal, the graph, and the prompts of those who read the agent's reply."""
    pipeline = search.task.pipeline
    readers = [name for name in pipeline.children(agent) if name != agent] if agent else []
    return list(about_pipeline(pipeline, {name: search.current(name).text for name in readers}))


def _probe_row(search: Search, prefer_failing: bool) -> Row:
    """A row that has been run, so the work upstream is cached, and one not yet used if there is one.

    Candidates differ most on a row that fails. A row that passed comes with a desirable response.
    """
    history, rows = search.history, search.task.train_rows
    used = {judgement.row for past in history.rounds for judgement in past.judgements.values()}
    aimed_at = {
        row
        for i in history.held(i for pool in search.pools.values() for i in pool)
        if i in history.evidence
        for row in history.evidence[i].fixed
    }

    def rank(trial: Trial) -> tuple[bool, ...]:
        row, suits = trial.rollout.row, fails(trial) if prefer_failing else passes(trial)
        return not suits, trial.prompts != history.incumbent, row in used, row not in aimed_at

    best = min((t for t in reversed(history.training.values()) if t.rollout.row in rows), key=rank, default=None)
    return rows[best.rollout.row] if best else next(iter(rows.values()))
