"""Score: run each candidate on a row that reaches it, and have the judge rank pools (4) and hand-offs (5)."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from mapro_core.data.rows import Row
from mapro_core.execution.rollout import Turn
from mapro_core.models.cost import Cost
from mapro_core.models.moved_agents import moved
from mapro_core.pipeline.conversations import as_lines
from mapro_core.pipeline.tools import is_tool_node
from mapro_core.search.advisers.judge import HandoffCase, PoolCase, Ruling, judge_handoff, judge_pool
from mapro_core.search.advisers.sheet import Section, about_pipeline, right_answer
from mapro_core.search.context import Search
from mapro_core.search.faults import fails, passes
from mapro_core.search.records import Demonstrations, HandoffJudgement, PoolJudgement, Trial
from mapro_core.search.spending import Budget
from mapro_core.search.steps import Scored

Judgement = PoolJudgement | HandoffJudgement


@dataclass(frozen=True)
class Manner:
    """How a method uses the judge. With `whole_tables` a hand-off takes one call, and else one for each message."""

    whole_tables: bool
    prefers_failing_rows: bool
    shows_answer: bool


AS_PUBLISHED = Manner(whole_tables=False, prefers_failing_rows=False, shows_answer=False)
IN_FEW_CALLS = Manner(whole_tables=True, prefers_failing_rows=True, shows_answer=True)


def score_cost(budget: Budget, sizes: Mapping[str, int], whole_tables: bool) -> Cost:
    """For pools of these sizes. The calls allow for each judgement being asked for twice."""
    task = budget.task
    share_of_rollout = min(1.0, task.probe_calls / max(1, len(sizes)))
    probes = sum(size - 1 for size in sizes.values()) * share_of_rollout
    open_edges = [source for source, target in task.pipeline.handoffs if sizes[source] * sizes[target] > 1]
    tables = len(open_edges) if whole_tables else sum(sizes[source] for source in open_edges)
    judgements = sum(size > 1 for size in sizes.values()) + tables
    branches = {route.edge for route in task.pipeline.routes}  # A router is also probed on each branch's row.
    probes += sum(sizes[source] - 1 for source, _ in branches) * share_of_rollout
    return budget.rollout * probes + (budget.advice("score") + Cost(calls=1)) * judgements


def gave_scores(judgements: Iterable[PoolJudgement]) -> bool:
    return any(score is not None for judgement in judgements for score in judgement.scores)


def score_as_published(search: Search) -> Scored | None:
    """The judge never sees the right answer, but a response that is known to be desirable, where there is one."""
    if not (scoring := _Scoring.start(search, AS_PUBLISHED)):
        return None
    return scoring.finish([])


def score_in_few_calls(search: Search) -> Scored | None:
    """A judge that has not just given scores is tried on one pool before the rest."""
    if not (scoring := _Scoring.start(search, IN_FEW_CALLS)):
        return None
    last = search.history.last_judged
    if last and gave_scores(last.judgements.values()):
        return scoring.finish([])
    name = min(scoring.seeds, key=lambda name: len(search.pools[name]))
    scoring.probe(scoring.probes_of(name, name))
    first = scoring.judge_pool(name, scoring.seeds.pop(name))
    return scoring.finish([first]) if gave_scores([first]) else Scored(judgements=(first,))


@dataclass
class _Scoring:
    """The judging of one round's pools, each on its entry of `rows`. `seeds` holds those still to be judged."""

    search: Search
    rows: Mapping[str, Row]
    manner: Manner
    seeds: dict[str, int]
    probes: dict[tuple[int, str], Turn | None] = field(default_factory=dict)

    @staticmethod
    def start(search: Search, manner: Manner) -> "_Scoring | None":
        sizes = {name: len(pool) for name, pool in search.pools.items()}
        seeds = {name: search.seed() for name, size in sizes.items() if size > 1}
        if not (search.task.options.judge and seeds):
            return None
        if not search.budget.affords(score_cost(search.budget, sizes, manner.whole_tables)):
            return None
        return _Scoring(search, _probe_rows(search, manner.prefers_failing_rows), manner, seeds)

    def finish(self, judged: Sequence[Judgement]) -> Scored:
        search, pools = self.search, self.search.pools
        handoffs = [(a, b) for a, b in search.task.pipeline.handoffs if len(pools[a]) * len(pools[b]) > 1]
        wanted = [*((name, name) for name in pools), *((a, b) for a, b in handoffs if not is_tool_node(a))]
        self.probe(probe for name, reader in wanted for probe in self.probes_of(name, reader))
        jobs: list[Callable[[], Judgement]] = [
            partial(self.judge_pool, name, seed) for name, seed in self.seeds.items()
        ]
        jobs += [partial(self.judge_handoff, source, target, search.seed()) for source, target in handoffs]
        judged = [*judged, *search.services.each(lambda job: job(), jobs)]
        return Scored(
            judgements=tuple(j for j in judged if isinstance(j, PoolJudgement)),
            handoff_judgements=tuple(j for j in judged if isinstance(j, HandoffJudgement)),
        )

    def probes_of(self, name: str, reader: str) -> list[tuple[int, str]]:
        """The agent's candidates, on the row that reaches `reader`."""
        return [(i, self.rows[reader].id) for i in self.search.pools[name]]

    def probe(self, wanted: Iterable[tuple[int, str]]) -> None:
        history = self.search.history
        prompts = history.prompts(history.incumbent)
        known = history.results.get(("train", history.incumbent), {})

        def run(probe: tuple[int, str]) -> Turn | None:
            candidate_id, row_id = probe
            candidate, row = history.candidates[candidate_id], self.search.task.train_rows[row_id]
            if row.id in known and candidate.id in history.incumbent:
                return next((turn for turn in known[row.id].rollout.turns if turn.used(candidate.agent)), None)
            others = (i for i in history.incumbent if history.candidates[i].agent != candidate.agent)
            with moved(history.models((*others, candidate.id))):
                return self.search.services.executor.probe(
                    {**prompts, candidate.agent: candidate.text}, row, candidate.agent
                )

        new = [probe for probe in dict.fromkeys(wanted) if probe not in self.probes]
        self.probes.update(zip(new, self.search.services.each(run, new), strict=True))

    def judge_pool(self, name: str, seed: int) -> PoolJudgement:
        history, pool, row = self.search.history, self.search.pools[name], self.rows[name]
        turns = {i: turn for i in pool if (turn := self.probes[i, row.id])}
        shown = next((_all_read(self.search, row, turn) for turn in turns.values()), "")
        rulings: dict[int, tuple[float | None, str]] = {}
        if len(turns) > 1:
            solved = (t.rollout for t in reversed(history.training.values()) if t.rollout.row == row.id and passes(t))
            case = PoolCase(
                context_for(self.search, name),
                name,
                tuple(history.candidates[i].text for i in turns),
                shown,
                tuple(turn.transcript for turn in turns.values()),
                next((turn.transcript for rollout in solved if (turn := rollout.turn(name))), ""),
                right_answer(row) if self.manner.shows_answer else "",
                history.demonstrations.get(name, Demonstrations()),
                seed,
            )
            ruling = judge_pool(self.search.services.client, case)
            rulings = dict(zip(turns, zip(ruling.scores, ruling.reasons, strict=True), strict=True))
        scores, why = zip(*(rulings.get(i, (None, "")) for i in pool), strict=True)
        outputs = tuple(turns[i].transcript if i in turns else None for i in pool)
        return PoolJudgement(name, pool, row.id, shown, outputs, scores, why)

    def judge_handoff(self, source: str, target: str, seed: int) -> HandoffJudgement:
        search, history = self.search, self.search.history
        above, below = search.pools[source], search.pools[target]
        if is_tool_node(source):  # What a tool hands to its agent is the description.
            outputs = {i: history.candidates[i].text for i in above}
        else:
            outputs = {i: turn.output for i in above if (turn := self.probes[i, self.rows[target].id])}
        prompts = tuple(history.candidates[i].text for i in below)
        context, shown = context_for(search), history.demonstrations.get(target, Demonstrations())

        def judge(group: list[int]) -> tuple[Ruling, ...]:
            case = HandoffCase(
                context, source, target, tuple(outputs[i] for i in group), prompts, shown, seed + group[0]
            )
            return judge_handoff(search.services.client, case)

        groups = [list(outputs)] if self.manner.whole_tables and outputs else [[i] for i in outputs]
        rulings = dict(zip(outputs, (r for group in search.services.each(judge, groups) for r in group), strict=True))
        lines = [rulings.get(i, Ruling((None,) * len(below), ())) for i in above]
        reasons = tuple(" ".join(line.reasons) for line in lines)
        return HandoffJudgement(source, target, above, below, tuple(line.scores for line in lines), reasons)


def context_for(search: Search, agent: str | None = None) -> list[Section]:
    """The goal, the graph, and the prompts of those who read the agent's reply."""
    pipeline = search.task.pipeline
    readers = [name for name in pipeline.children(agent) if name != agent] if agent else []
    return list(about_pipeline(pipeline, {name: search.current(name).text for name in readers}))


def _all_read(search: Search, row: Row, turn: Turn) -> str:
    """The turn's input, after the conversation that it was sent."""
    has_turns = search.task.pipeline.agent(turn.agent).input is None
    return as_lines(row.earlier, turn.input) if has_turns else turn.input


def _probe_rows(search: Search, prefer_failing: bool) -> dict[str, Row]:
    """For each agent, a row on which it has run, so the work upstream is cached, and one not yet used if possible.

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

    ranked = sorted((t for t in reversed(history.training.values()) if t.rollout.row in rows), key=rank)
    reaching: dict[str, Row] = {}
    for trial in ranked:
        for name in trial.rollout.nodes - reaching.keys():
            reaching[name] = rows[trial.rollout.row]
    best = rows[ranked[0].rollout.row] if ranked else next(iter(rows.values()))
    return {name: reaching.get(name, best) for name in search.pools}
